"""The features for the seat to move. `python -m tests.nn.rows` prints their names and means."""

import numpy as np

from hearts_env import Game, Rules
from hearts_env.nn.features import names, v1_critic, v1_policy, v2_critic, v3_rules
from tests.support import play_randomly, random_rules

ROWS = {
    "table": names.table,
    "card": lambda players: names.CARD,
    "belief": names.belief,
    "critic": names.critic,
    "suit_critic_table": names.suit_critic_table,
    "suit_critic_suit": names.suit_critic_suit,
}
BY_RULES = {
    "rules": names.RULES,
    "card_by_rules": names.CARD_BY_RULES,
    "suit_by_rules": names.SUIT_BY_RULES,
    "belief_by_rules": names.belief(6) + names.RULES,
}
MIXED_RULES = [
    Rules.preset("omnibus", players=6, teams=True, sun=True, no_tricks_bonus=-5, target=40),
    Rules.preset("black_maria", moon="choose", unpassable="QS", rebates={50: 0}, misdeal=True),
    Rules(players=5, moon="subtract", opening="any_club", queen_breaks_hearts=True, deals=2),
    Rules(moon="off", teams=True, target=30),
]
PINNED_RULES = [
    Rules(),
    Rules.preset("omnibus", pass_count="dealer", moon="choose", deals=3),
    Rules(points={"hearts": 2, "QS": 5, "KS": 7}, opening="left_of_dealer", moon="off"),
]


def turns(seed, rules=None):
    game = Game(rules or random_rules(seed), seed=seed)
    while not game.over:
        yield game
        play_randomly(game, seed, steps=3)


def features_of(game, shown=True, state=None):
    """Each kind of row as an array [rows, size]. Nothing may be written past a row's end."""
    view, rules, players = game.views(game.turn)[0], game.packed[0], game.rules.players
    state, seats = game.state if state is None else state, np.zeros((3, players), np.int64)
    counts = {"card": len(game.legal_actions), "suit_critic_suit": 4}
    found = {k: np.zeros((counts.get(k, 1), len(f(players)) + 9), "f") for k, f in ROWS.items()}
    cards, suits = zip(found["card"], game.legal_actions, strict=True), found["suit_critic_suit"]
    written = {
        "table": {v1_policy.write_table(found["table"][0], view, rules, shown)},
        "card": {v1_policy.write_card(row, view, rules, action) for row, action in cards},
        "critic": {v1_critic.write_critic(found["critic"][0], state, view, rules, shown)},
        "suit_critic_table": {
            v2_critic.write_suit_critic(
                found["suit_critic_table"][0], state, view, rules, shown, seats
            )
        },
        "suit_critic_suit": {
            v2_critic.write_suit(suits[suit], view.public, rules, seats, suit) for suit in range(4)
        },
    }
    v1_policy.write_belief(found["belief"][0, :-9], view, rules)
    assert all(sizes == {len(ROWS[kind](players))} for kind, sizes in written.items())
    assert not any(rows[:, -9:].any() for rows in found.values())
    return {kind: rows[:, :-9] for kind, rows in found.items()}


def features_by_rules(game):
    """As `features_of`, for the blocks that a network for any rules has besides."""
    view, rules = game.views(game.turn)[0], game.packed[0]
    counts = {"card_by_rules": len(game.legal_actions), "suit_by_rules": 4}
    found = {k: np.zeros((counts.get(k, 1), len(n) + 9), "f") for k, n in BY_RULES.items()}
    seats = np.zeros((3, 6), np.int64)
    seats[0, : rules.players] = np.roll(game.state.hands[: rules.players], -game.turn)
    v3_rules.write_rules(found["rules"][0], len(names.RULES), view, rules, True)
    for row, card in zip(found["card_by_rules"], game.legal_actions, strict=True):
        v3_rules.write_card_by_rules(row, len(row) - 9, view, rules, card, True)
    for suit, row in enumerate(found["suit_by_rules"]):
        v3_rules.write_suit_by_rules(row, len(row) - 9, view.public, rules, seats, suit)
    v3_rules.write_belief_by_rules(found["belief_by_rules"][0, :-9], view, rules)
    assert not any(rows[:, -9:].any() for rows in found.values())
    return {kind: rows[:, :-9] for kind, rows in found.items()}


def means():
    """Each feature's name, and its mean over the turns of some seeded matches."""
    seen = [
        features_of(game) for seed, rules in enumerate(PINNED_RULES) for game in turns(seed, rules)
    ]
    for kind, named in ROWS.items():
        values = np.concatenate([found[kind] for found in seen]).mean(axis=0, dtype=float)
        yield from ((f"{kind}:{name}", mean) for name, mean in zip(named(4), values, strict=True))
    games = (game for seed, rules in enumerate(MIXED_RULES) for game in turns(seed, rules))
    seen = [features_by_rules(game) for game in games]
    for kind, named in BY_RULES.items():
        values = np.concatenate([found[kind] for found in seen]).mean(axis=0, dtype=float)
        if kind == "belief_by_rules":  # Its parts are pinned already, so their places will do.
            named, values = ["weighted_sum"], [values @ np.arange(len(values)) / len(values)]
        yield from ((f"{kind}:{name}", mean) for name, mean in zip(named, values, strict=True))


if __name__ == "__main__":
    print("\n".join(f"{name} {mean:.5f}" for name, mean in means()))
