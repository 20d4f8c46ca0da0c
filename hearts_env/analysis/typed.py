"""A position as a person at a real table would give it: cards only, and no seats."""

from collections.abc import Iterable, Sequence
from typing import Any

from hearts_env.cards import CARD_NAMES, parse_cards
from hearts_env.engine.batch import new_scratch
from hearts_env.engine.play import clear_plays, note_play
from hearts_env.engine.sampling.contradictions import seat_name
from hearts_env.engine.state import pack
from hearts_env.errors import HeartsError, as_integer, located, one_of, whole_number
from hearts_env.rules import Rules, RulesLike, resolve_rules

Cards = str | Iterable[str | int]


def typed_position(
    hand: Cards,
    plays: Cards = (),
    passed: Cards = (),
    received: Cards = (),
    scores: Sequence[int] | None = None,
    *,
    pass_to: str | int | None = None,
    pass_count: int | None = None,
    deals_played: int = 0,
    rules: RulesLike | None = None,
) -> dict[str, Any]:
    """A view of the line protocol, for the seat whose turn it is after `plays`.

    `hand` may be as dealt, after the pass, or as it is now. `scores` go clockwise from one's own.
    What is not given is left open in the view, for the rules of the analysis to settle.
    """
    stated, named_count = rules is not None, pass_count
    rules, cards = resolve_rules("standard" if rules is None else rules), {}
    for name, given in {
        "hand": hand,
        "plays": plays,
        "passed": passed,
        "received": received,
    }.items():
        with located(name):
            cards[name] = parse_cards(given)
    seats = _seats(cards["plays"], rules)
    player_of = dict(zip(cards["plays"], seats, strict=True))
    offset = _pass_offset(pass_to, cards, player_of, rules)
    if pass_count is None:
        pass_count = rules.pass_count if isinstance(rules.pass_count, int) else len(cards["passed"])
    passing = offset != 0 and not cards["received"] and not cards["plays"]
    phase = "play" if not passing else "pass" if pass_count else "pass_count"
    _check_pass(cards, pass_count if offset else 0, phase)

    held = [c for c in dict.fromkeys(cards["hand"] + cards["received"]) if c not in cards["passed"]]
    own_seats = {player_of[card] for card in held if card in player_of}
    for card in held:
        if player_of.get(card) and len(own_seats) == 1 and len(held) == rules.hand_size:
            mover = seat_name(rules.players - player_of[card], rules.players)
            raise HeartsError(
                f"As you played {CARD_NAMES[card]}, it is the turn of {mover}. Give the plays up "
                "to your own turn."
            )
        if player_of.get(card):
            raise HeartsError(
                f"{CARD_NAMES[card]} is yours, but if it is your turn then "
                f"{seat_name(player_of[card], rules.players)} played it, in trick "
                f"{cards['plays'].index(card) // rules.players + 1}. Check the order of the plays, "
                "and that they stop at your turn."
            )
    held = [card for card in held if card not in player_of]
    due = rules.hand_size - seats.count(0) - (len(cards["passed"]) if passing else 0)
    if len(held) != due or not due:
        raise HeartsError(
            f"The hand has {len(held)} cards left. After {len(seats)} plays it would have {due}."
            if due or held
            else "Every card has been played."
        )
    assumed = pass_to is None and offset == 1 and not player_of.keys() & cards["passed"]
    return {
        "rules": rules.to_dict() if stated else None,
        "seat": 0,
        "phase": phase,
        "dealer": 0 if phase == "pass_count" else ((seats[0] if seats else 0) - 1) % rules.players,
        "pass_offset": None if assumed and not stated else offset,
        "pass_count": (pass_count if stated else named_count) if offset else 0,
        "scores": [0] * rules.players if scores is None else scores,
        "deals_played": deals_played,
        "hand": [CARD_NAMES[card] for card in held],
        "passed": [CARD_NAMES[card] for card in cards["passed"]],
        "received": [CARD_NAMES[card] for card in cards["received"]],
        "plays": [[seat, CARD_NAMES[card]] for card, seat in player_of.items()],
    }


def _seats(plays: list[int], rules: Rules) -> list[int]:
    """Who made each play, if seat 0 is to move after them."""
    public, turns = new_scratch()[0].public, [0]
    clear_plays(public)
    for card in plays:
        turns.append(note_play(public, pack(rules)[0], turns[-1], card))
    return [(turn - turns[-1]) % rules.players for turn in turns[:-1]]


def _pass_offset(
    pass_to: str | int | None, cards: dict[str, list[int]], player_of: dict[int, int], rules: Rules
) -> int:
    """As given or as the cards show it. Otherwise, the first of the cycle that could be."""
    players, cycle = rules.players, [offset % rules.players for offset in rules.pass_cycle]
    words = {"left": 1, "right": -1, "none": 0} | ({} if players % 2 else {"across": players // 2})
    if isinstance(pass_to, str):
        digits = pass_to.strip().lstrip("+-")
        pass_to = int(pass_to) if len(digits) == 1 and digits.isdecimal() else pass_to
    if as_integer(pass_to) is not None:
        return whole_number("pass_to", pass_to, 1 - players, players - 1) % players
    if pass_to is not None:
        return words[one_of("pass_to", pass_to, words)] % players
    if shown := [
        player_of[card] for card in cards["passed"] if player_of.get(card) in set(cycle) - {0}
    ]:
        return shown[0]
    no_pass = bool(cards["plays"]) and not cards["passed"] and not cards["received"]
    return next((offset for offset in cycle if (offset == 0) == no_pass), cycle[0])


def _check_pass(cards: dict[str, list[int]], count: int, phase: str) -> None:
    passed, received = len(cards["passed"]), len(cards["received"])
    if both := set(cards["passed"]) & set(cards["received"]):
        raise HeartsError(f"{CARD_NAMES[min(both)]} cannot be both passed and received.")
    if phase == "pass" and passed >= count:
        raise HeartsError(
            f"The pass of {count} cards is made: give the cards received too. To have a pass "
            "judged, give it as the move."
        )
    if phase == "play" and (passed, received) != (count, count):
        raise HeartsError(
            f"In this deal {count} cards are passed and {count} received, but {passed} and "
            f"{received} were given."
        )
