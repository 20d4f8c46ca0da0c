"""Helpers that the tests of every package share."""

import os
import random
import subprocess
import sys
from pathlib import Path

from hearts_env import Game, HeartsError, Rules, parse_cards
from hearts_env.cards import ACTION_NAMES, parse_action, parse_hands
from hearts_env.rules import MOONS, OPENINGS, PRESETS, TIES


def preset_variants():
    """Every preset, with every number of players that it can seat."""
    seats = {"partnership": (4, 6), "mini": (3,)}
    return [Rules.preset(name, players=n) for name in PRESETS for n in seats.get(name, range(3, 7))]


def random_rules(seed, **fixed):
    """A valid mix of every option, with short matches. `fixed` fields are kept as given."""
    chance = random.Random(seed)
    for _ in range(1000):
        try:
            rules = Rules(**_random_fields(chance, fixed.get("players")) | fixed)
        except HeartsError:
            continue
        return rules.replace(**_optional_fields(random.Random(f"house {seed}"), rules) | fixed)
    raise AssertionError(f"No valid rules have {fixed}.")


def _optional_fields(chance, rules):
    totals = chance.sample(range(-5, 30), chance.choice([0, 2, 12]))
    return {
        "teams": rules.players % 2 == 0 and chance.random() < 0.6,
        "sun": rules.moon != "off" and chance.random() < 0.5,
        "rebates": {total: total + chance.randint(-20, 5) for total in totals},
        "unpassable": chance.sample(range(52), chance.choice([0, 3, 30, 45])),
    }


def _random_fields(chance, players):
    players = players or chance.randint(3, 6)
    tables = [None, *(preset["points"] for preset in PRESETS.values() if "points" in preset)]
    tables += [{"hearts": 1}, {"QS": 13, "JD": -20}]
    tables += [{card: chance.randint(-4, 9) for card in chance.sample(range(52), 30)}]
    fields = {
        "players": players,
        "points": chance.choice(tables),
        "pass_count": chance.choice([1, 2, 3, 4, "dealer"]),
        "opening": chance.choice(OPENINGS),
        "first_trick_points": chance.random() < 0.5,
        "must_break_hearts": chance.random() < 0.7,
        "queen_breaks_hearts": chance.random() < 0.5,
        "hearts_instead_of_queen": chance.random() < 0.5,
        "misdeal": chance.random() < 0.5,
        "moon": chance.choice(MOONS),
        "no_tricks_bonus": chance.choice([0, 0, -5, 3]),
        "target": chance.choice([1, 20, 50]),
        "deals": chance.choice([None, None, 1, 3]),
        "ties": chance.choice(TIES),
        "max_deals": chance.choice([2, 6]),
    }
    if chance.random() < 0.4:  # Small decks make voids, moons and misdeals common.
        dealt = players * chance.randint(1, 52 // players)
        fields["removed"] = chance.sample(range(52), 52 - dealt)
    if chance.random() < 0.5:
        length = chance.randint(1, 5)
        fields["pass_cycle"] = [chance.randint(1 - players, players - 1) for _ in range(length)]
    return fields


def play_randomly(game, seed=0, steps=None):
    """Take random legal actions to the end of the match, or `steps` of them."""
    chance, taken = random.Random(seed), 0
    while not game.over and taken != steps:
        game.step(chance.choice(game.legal_actions))
        taken += 1
    return game


def play(game, actions):
    """Take actions written as text, such as "2C 2D add"."""
    for name in actions.split():
        game.step(parse_action(name))
    return game


def position(hands, actions="", rules="standard", *, scores=None, dealer=3, **keywords):
    """A game from a PBN deal, by default with no pass, after some actions."""
    options = {"hands": hands, "scores": scores, "dealer": dealer, "deal_index": 0}
    return play(Game(rules, seed=0, options=options, **{"pass_cycle": (0,)} | keywords), actions)


def small_position(hands, actions="", rules="standard", **keywords):
    """As `position`, with a deck of only the cards in `hands`."""
    dealt = parse_hands(hands)
    removed = set(range(52)).difference(*dealt)
    deck = {"players": len(dealt), "removed": removed, "dealer": len(dealt) - 1}
    return position(hands, actions, rules, **deck | keywords)


def legal(game):
    return {ACTION_NAMES[action] for action in game.legal_actions}


def cards(text):
    """Cards, as a PBN hand or a list, in the form that `legal` gives."""
    return {ACTION_NAMES[card] for card in parse_cards(text)}


def random_actions(masks, generator):
    """A legal action for each row of masks, from a NumPy generator."""
    return ((1 + generator.random(masks.shape)) * masks).argmax(axis=-1)


def run_python(*arguments, **environment):
    """The output of a fresh interpreter, which must succeed."""
    done = subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | environment,
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()
