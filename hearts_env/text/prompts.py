"""A view in plain English, for a language model to play from."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from hearts_env.cards import CARD_NAMES, set_names
from hearts_env.engine.state import CHOOSING_MOON, NAMING_PASS, OVER, PASSING, PLAYING, snapshot
from hearts_env.observations import views_of
from hearts_env.rules import Rules, RulesLike, resolve_rules
from hearts_env.text.rules_in_words import counted, rules_in_words

MAX_PROMPT_CHARACTERS = 8192
"""No rules give a longer one."""

SEAT_NAMES = {
    3: ("You", "Left", "Right"),
    4: ("You", "Left", "Across", "Right"),
    5: ("You", "Left", "FarLeft", "FarRight", "Right"),
    6: ("You", "Left", "FarLeft", "Across", "FarRight", "Right"),
}
ANSWER_FORM = 'End with the line "Answer: X", where X'
"""How a prompt and a refusal begin to ask. With no card for an example, an echo is no answer."""
_NOTATION = "Cards are rank (2-9, T=10, J, Q, K, A) then suit (C, D, H, S)."


def describe(
    observation: Mapping[str, Any], rules: RulesLike = "standard", **overrides: Any
) -> str:
    """All that a seat knows, with the rules, from its observation in any form."""
    if isinstance(observation, Mapping) and isinstance(text := observation.get("observation"), str):
        return text
    rules = resolve_rules(rules, **overrides)
    return view_text(views_of(observation, rules), rules)


def view_texts(views: np.ndarray, rules: Rules) -> list[str]:
    return [view_text(views[row : row + 1], rules) for row in range(len(views))]


def view_text(views: np.ndarray, rules: Rules) -> str:
    """The prompt for a VIEW [1]. What never changes comes first, for a model's prefix cache."""
    view, names = snapshot(views), SEAT_NAMES[rules.players]
    parts = _standing(view.public, rules, names), _deal(view, names), _question(view)
    return "\n".join(
        [*rules_in_words(rules), _NOTATION, *(line for part in parts for line in part)]
    )


def _listed(cards: int) -> str:
    return " ".join(set_names(cards))


def _by_seat(numbers: Any, names: tuple[str, ...]) -> str:
    return ", ".join(f"{name} {number}" for name, number in zip(names, numbers, strict=False))


def _standing(public: Any, rules: Rules, names: tuple[str, ...]) -> Iterator[str]:
    if public.phase == OVER:
        number = f"After {counted(public.deals_played, 'deal')}"
    else:
        number = f"Deal {public.deals_played + 1}"
    cycle = f", step {public.deal_index + 1} of the pass cycle" * (len(rules.pass_cycle) > 1)
    yield f"\n{number}{cycle}. Dealer: {names[public.dealer]}."
    if rules.teams:
        pairs = (f"{names[seat]} and {names[seat + rules.sides]}" for seat in range(rules.sides))
        yield f"Partners: {'; '.join(pairs)}."
    yield f"Totals, in order of play: {_by_seat(public.scores, names)}."


def _deal(view: Any, names: tuple[str, ...]) -> Iterator[str]:
    public, players = view.public, len(names)
    taker, giver = names[public.pass_offset], names[-public.pass_offset]
    if not public.pass_offset:
        yield "No pass this deal."
    elif view.received:
        passed, received = _listed(view.passed), _listed(view.received)
        yield f"You passed {passed} to {taker}, got {received} from {giver}."
    else:
        cards = counted(public.pass_count, "card") if public.pass_count else "cards"
        yield f"You pass {cards} to {taker}. Picked so far: {_listed(view.passed) or 'none'}."

    plays = public.plays[: public.play_count]
    seats = [next(s for s in range(players) if public.played_by[s] >> card & 1) for card in plays]
    shown = [f"{names[seat]}:{CARD_NAMES[card]}" for seat, card in zip(seats, plays, strict=True)]
    winners = [*seats[players::players], public.leader]
    if public.tricks_played:
        yield "Tricks, with taker:"
        for trick in range(public.tricks_played):
            cards = " ".join(shown[trick * players : (trick + 1) * players])
            yield f"{trick + 1}. {cards} -> {names[winners[trick]]}"
        yield f"Points taken this deal: {_by_seat(public.points, names)}."
    if public.trick_size:
        yield f"This trick: {' '.join(shown[-public.trick_size :])}"
    yield f"Your hand: {_listed(view.hand) or 'empty'}"


def _question(view: Any) -> Iterator[str]:
    public = view.public
    if public.phase == OVER:
        yield "The match is over."
        return
    task = {
        NAMING_PASS: "name how many cards all pass",
        PASSING: "pick one card to pass",
        PLAYING: "play a card" if public.trick_size else "lead a card",
        CHOOSING_MOON: "choose how to score the moon",
    }[public.phase]
    if view.legal:
        yield f"Legal: {_listed(view.legal)}"
        yield f"Your turn to {task}. {ANSWER_FORM} is from the legal list."
    else:
        yield f"It is another player's turn to {task}."
