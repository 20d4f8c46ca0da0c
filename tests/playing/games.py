"""Games and checks that the tests of every way of showing a table share."""

import copy
import json
import random
import re

from hearts_env.cards import CARD_NAMES, from_set, parse_action, set_names, to_set
from hearts_env.playing.session import Session
from tests.support import position

# Seat 0 holds every club and the lead, so it takes every trick.
MOON_HANDS = "...AKQJT98765432 ..AKQJT98765432. .AKQJT98765432.. AKQJT98765432..."
HOSTILE_NAMES = [
    "</script><img src=x onerror=alert(1)>",
    "[red]$style[/]",
    "\x1b[2J:smile:",
    "<!--",
]


def session_for(game, folder, opponent="heuristic", **keywords):
    return Session(
        game, [opponent], coach="heuristic", path=folder / "game.json", seed=0, **keywords
    )


def moon_game(**rules):
    return position(MOON_HANDS, **rules)


def any_move(session):
    return session.game.legal_actions[: session.actions_due]


def play_to_the_end(session):
    while not session.game.over:
        session.move(any_move(session))
    return session


def hinted_move(session):
    return [parse_action(action) for action in session.hint()]


def cards_named(data):
    return set(re.findall(r"\b[2-9TJQKA][CDHS]\b", json.dumps(data))) & set(CARD_NAMES)


def cards_known(state, seat):
    return set(set_names(state.hands[seat] | state.passed[seat] | state.public.played))


def with_hidden_cards_shuffled(game, viewer, seed):
    """A copy in which the other seats' hands have changed places, card by card."""
    twin = copy.deepcopy(game)
    hands = twin.states["hands"][0]
    others = [seat for seat in range(game.rules.players) if seat != viewer]
    pile = [card for seat in others for card in from_set(hands[seat])]
    random.Random(seed).shuffle(pile)
    for seat in others:
        hands[seat] = to_set([pile.pop() for _ in from_set(hands[seat])])
    return twin
