"""Positions and quick matches for the tests of policies."""

import random

import numpy as np

from hearts_env import Game, Rules, Tables, load_policy, parse_cards
from hearts_env.cards import ACTION_NAMES
from tests.support import position


def move(policy, game):
    """The name of the action that a named policy takes for the seat to move."""
    return ACTION_NAMES[load_policy(policy, game.rules, seed=0)(game.observe(game.turn))]


def ending(hands, actions="", rules="standard", **keywords):
    """A deal of just these cards, as free as the middle of a whole one. Seat 0 leads."""
    dealt = {card for hand in hands for card in parse_cards(hand)}
    free = {"opening": "left_of_dealer", "first_trick_points": True, "must_break_hearts": False}
    deck = {"players": len(hands), "removed": sorted(set(range(52)) - dealt)}
    keywords = free | deck | {"pass_cycle": (0,), "dealer": len(hands) - 1} | keywords
    fields = {key: keywords.pop(key) for key in list(keywords) if key not in ("dealer", "scores")}
    return position(hands, actions, Rules.preset(rules, **fields), **keywords, **fields)


def decisions(rules, seed, limit=150):
    """One game of random play, before each of its first `limit` actions."""
    game, chance = Game(rules, seed=seed), random.Random(seed)
    for _ in range(limit):
        if game.over:
            return
        yield game
        game.step(chance.choice(game.legal_actions))


def views_of(rules, seed, limit=150):
    return np.concatenate([game.views(game.turn) for game in decisions(rules, seed, limit)])


def first_seats_deals(first, others, rules, deals):
    """Seat 0's margin in each of the first deals of a seed, and whether it shot the moon."""
    rules = rules.replace(deals=1)
    first, others = (load_policy(name, rules, seed=1) for name in (first, others))
    tables = Tables(deals, rules, seed=2)
    batch, live = tables.reset(), np.ones(deals, bool)
    margins, moons = np.zeros(deals), np.zeros(deals, bool)
    while live.any():
        actions = others.act(batch.observation, batch.action_mask)
        mine = live & (batch.seat == 0)
        actions[mine] = first.act(batch.observation[mine], batch.action_mask[mine])
        batch = tables.step(actions)
        margins[live] += batch.rewards[live, 0]
        moons |= live & (batch.rewards[:, 0] >= rules.penalty_total)
        live &= ~batch.terminated
    return margins, moons


def lower_bound(samples):
    """The low end of the 95% interval of the mean."""
    return samples.mean() - 1.96 * samples.std() / np.sqrt(len(samples))
