"""The features for the seat to move. `python -m tests.nn.rows` prints their names and means."""

import numpy as np

from hearts_env import Game, Rules
from hearts_env.nn.features import names, v1_critic, v1_policy, v2_critic
from tests.support import play_randomly, random_rules

ROWS = {
    "table": names.table,
    "card": lambda players: names.CARD,
    "belief": names.belief,
    "critic": names.critic,
    "suit_critic_table": names.suit_critic_table,
    "suit_critic_suit": names.suit_critic_suit,
}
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


def means():
    """Each feature's name, and its mean over the turns of some seeded matches."""
    seen = [
        features_of(game) for seed, rules in enumerate(PINNED_RULES) for game in turns(seed, rules)
    ]
    for kind, named in ROWS.items():
        values = np.concatenate([found[kind] for found in seen]).mean(axis=0, dtype=float)
        yield from ((f"{kind}:{name}", mean) for name, mean in zip(named(4), values, strict=True))


if __name__ == "__main__":
    print("\n".join(f"{name} {mean:.5f}" for name, mean in means()))
