"""The rules in force, as a player would be told them."""

import functools
from collections.abc import Iterable, Iterator

from hearts_env.cards import SUIT_NAMES
from hearts_env.rules import Rules

RANK_NAMES = (
    *("two", "three", "four", "five", "six", "seven", "eight"),
    *("nine", "ten", "jack", "queen", "king", "ace"),
)


@functools.lru_cache(maxsize=64)
def rules_in_words(rules: Rules) -> tuple[str, ...]:
    """A line of ASCII on each of: the table, the pass, the play, the scoring and the match.

    Cards are spelt out, so that none is mistaken for a card of the deal.
    """
    topics = _table, _passing, _play, _scoring, _match
    return tuple(" ".join(topic(rules)) for topic in topics)


def pass_direction(offset: int, players: int) -> str:
    """Where a pass of so many seats to the left goes."""
    left = offset % players
    if not left:
        return "no pass"
    if 2 * left == players:
        return "across"
    seats, way = (left, "left") if 2 * left < players else (players - left, "right")
    return way if seats == 1 else f"{seats} seats {way}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (number != 1)


def _cards(cards: Iterable[int], joint: str = "and") -> str:
    *others, last = (f"{RANK_NAMES[card % 13]} of {SUIT_NAMES[card // 13]}" for card in cards)
    return f"the {', '.join(others)} {joint} {last}" if others else f"the {last}"


def _table(rules: Rules) -> Iterator[str]:
    yield f"Hearts for {rules.players}, {counted(rules.hand_size, 'card')} each."
    if len(rules.removed) > len(rules.deck):
        yield f"The deck is only {_cards(rules.deck)}."
    elif rules.removed:
        yield f"The deck lacks {_cards(rules.removed)}."
    if rules.teams:
        yield "Opposite seats are partners: they pool their tricks and both score the sum."


def _passing(rules: Rules) -> Iterator[str]:
    if any(rules.pass_cycle):
        count = rules.pass_count
        cards = counted(count, "card") if isinstance(count, int) else "1 to 4 cards (dealer's call)"
        each = ", cycling by deal" if len(rules.pass_cycle) > 1 else ""
        ways = ", ".join(pass_direction(offset, rules.players) for offset in rules.pass_cycle)
        yield f"First all pass {cards}{each}: {ways}."
        if rules.unpassable:
            yield f"You may not pass {_cards(rules.unpassable, 'or')} while you have another card."
    else:
        yield "There is no pass."
    if rules.misdeal:
        yield "If play would start with a hand of only penalty cards, the cards are dealt again."


def _play(rules: Rules) -> Iterator[str]:
    lowest = _cards(rules.deck[:1])
    yield {
        "lowest_club": f"{lowest.capitalize()} leads.",
        "any_club": f"Whoever holds {lowest} leads any club.",
        "left_of_dealer": "The dealer's left leads.",
    }[rules.opening]
    yield "Follow suit if you can; the highest card of the suit led takes the trick and leads next."
    if not rules.first_trick_points:
        yield "Unless forced, play no penalty card on trick 1."
    if rules.must_break_hearts:
        breaker = "a heart or the queen of spades" if rules.queen_breaks_hearts else "one"
        yield f"Unless forced, lead no heart until {breaker} has been played."
        if rules.hearts_instead_of_queen:
            yield "A hand of only hearts and the queen of spades may lead either."


def _card_values(rules: Rules) -> Iterator[str]:
    by_value: dict[int, list[int]] = {}
    for suit, name in enumerate(SUIT_NAMES):
        cards = [card for card in rules.deck if card // 13 == suit]
        values = {rules.points[card] for card in cards}
        if len(cards) > 1 and len(values) == 1 and values != {0}:
            yield f"each {name[:-1]} {values.pop()}"
        elif len(cards) > 2 and all(rules.points[card] == card % 13 + 2 for card in cards):
            yield f"each {name[:-1]} its rank (jack 11 to ace 14)"
        else:
            for card in cards:
                by_value.setdefault(rules.points[card], []).append(card)
    for value, cards in by_value.items():
        if value:
            yield f"{_cards(cards)} {value}{' each' * (len(cards) > 1)}"


def _scoring(rules: Rules) -> Iterator[str]:
    yield f"Penalty points for cards taken: {'; '.join(_card_values(rules))}."
    if rules.bonus_total:
        yield "A card worth less than 0 is no penalty card, and always counts for its taker."
    worth, side = rules.penalty_total, "your pair" if rules.teams else "you"
    add = f"score 0 for them while the others get {worth} each"
    subtract = f"score -{worth} for them"
    moon = {
        "add": add,
        "subtract": subtract,
        "choose": f"choose: add ({add}) or subtract ({subtract})",
    }
    if rules.moon in moon:
        between = " as a pair" * rules.teams
        yield f"Take all penalty cards{between} (the moon) to {moon[rules.moon]}."
        if rules.teams and rules.moon == "choose":
            yield "The partner who took the last one chooses."
    else:
        yield "There is no shooting the moon."
    if rules.sun:
        yield "A moon with every trick is worth double."
    if rules.no_tricks_bonus:
        unless = ", unless there is a moon" * (rules.moon in moon)
        yield f"Taking no trick scores {side} {rules.no_tricks_bonus}{unless}."
    if rules.rebates:
        changes = ", ".join(f"{old} becomes {new}" for old, new in rules.rebates)
        yield f"If a deal moves a total exactly onto one of these, it changes at once: {changes}."


def _match(rules: Rules) -> Iterator[str]:
    if rules.deals:
        yield f"The lowest total after {counted(rules.deals, 'deal')} wins; ties share."
    else:
        ties = "ties play on" if rules.ties == "play_on" else "ties share"
        yield f"When a total reaches {rules.target}, the lowest wins; {ties}."
    if rules.max_deals < (rules.deals or 0) or not (
        rules.deals or rules.max_deals == Rules.max_deals
    ):
        yield f"A match still going after {counted(rules.max_deals, 'deal')} stops with no winner."
