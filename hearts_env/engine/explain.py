"""Why an action is illegal, in words."""

import numpy as np

from hearts_env.cards import ACTION_NAMES, CARD_NAMES, SUIT_NAMES, set_names
from hearts_env.engine.bits import lowest
from hearts_env.engine.play import allowed_by_suit
from hearts_env.engine.state import (
    ANY_CLUB,
    CHOOSING_MOON,
    LOWEST_CLUB,
    NAMING_PASS,
    OVER,
    PASSING,
    PackedRules,
    State,
)


def why_illegal(state: State, packed: np.ndarray, action: int) -> str:
    """The rule that `action` breaks and the legal actions. It tells only what the mover knows."""
    if state.public.phase == OVER:
        return "The match is over."
    legal = f"Legal: {' '.join(set_names(state.legal))}."
    if not 0 <= action < len(ACTION_NAMES):
        return f"Action {action} is out of range. {legal}"
    rule = broken_rule(state, packed[0], action)
    return f"{ACTION_NAMES[action]} (action {action}) is illegal: {rule}. {legal}"


def broken_rule(state: State, rules: PackedRules, action: int) -> str:
    public, hand, card = state.public, state.hands[state.turn], 1 << action
    if public.phase == NAMING_PASS:
        return "the dealer must first name how many cards to pass"
    if public.phase == CHOOSING_MOON:
        return "the shooter must choose to add or to subtract the moon"
    if action >= len(CARD_NAMES):
        return f"a card must be {'passed' if public.phase == PASSING else 'played'} now"
    if not card & rules.deck:
        return "that card is not in the deck"
    if public.phase == PASSING and card & state.passed[state.turn]:
        return "that card is already picked to pass"
    if not card & hand:
        return "that card is not in the hand"
    if public.phase == PASSING:
        return "that card may not be passed while any other can be"
    if card & allowed_by_suit(public, rules, hand):
        return "no penalty card may be played on the first trick"
    if public.trick_size:
        return f"a seat must follow suit, and {SUIT_NAMES[public.best_card // 13]} were led"
    if public.play_count == 0 and rules.opening == LOWEST_CLUB:
        return f"the first trick must be led with {CARD_NAMES[lowest(rules.deck)]}"
    if public.play_count == 0 and rules.opening == ANY_CLUB:
        return "the first trick must be led with a club"
    return "hearts may not be led until they are broken"
