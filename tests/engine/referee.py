"""OpenSpiel as referee. For a long run: `python -m tests.engine.referee 1000000`."""

import collections
import itertools
import sys

import numpy as np
import pyspiel

from hearts_env import Tables
from hearts_env.engine.deal import open_deal
from hearts_env.records.openspiel import (
    FROM_OPENSPIEL,
    TO_OPENSPIEL,
    openspiel_flags,
    rules_from_openspiel,
)

ALL_FLAGS = [
    dict(zip(openspiel_flags(rules_from_openspiel()), setting, strict=True))
    for setting in itertools.product((False, True), repeat=8)
]
STANDARD_FLAGS = {"qs_breaks_hearts": False}
SUITS, RANKS = np.divmod(np.arange(52), 13)


def skewed_hands(deals, generator):
    """Cards [deals, 4, 13]: a quarter dealt fairly, the rest bunched by suit, rank or penalty."""
    by_suit = generator.permuted(np.tile(np.arange(4), (deals, 1)), axis=1)[:, SUITS] / 3
    by_penalty = (SUITS == 2) | (np.arange(52) == 49)
    kind = generator.integers(4, size=(deals, 1))
    leaning = np.choose(kind, [0, by_suit, RANKS / 12, by_penalty])
    keys = generator.random((deals, 52)) + leaning * generator.uniform(0.3, 3, (deals, 1))
    seats = generator.permuted(np.tile(np.arange(4), (deals, 1)), axis=1)
    return np.take_along_axis(keys.argsort(axis=1).reshape(deals, 4, 13), seats[:, :, None], 1)


def play_deals(rules, hands, generator):
    """Random play: seats [deals, steps], masks [deals, steps, 52], actions, and the points."""
    tables = Tables(len(hands), rules, seed=0, reward="points", threads=1, reuse_arrays=True)
    tables.reset()
    tables.states["hands"][:, :4] = (1 << hands).sum(axis=2)
    for state in tables.states:
        open_deal(state, tables.packed[0])
    seat = tables.states["turn"]
    mask = tables.states["legal"][:, None] >> np.arange(52) & 1
    steps = []
    while True:
        action = ((1 + generator.random(mask.shape, np.float32)) * mask).argmax(axis=1)
        steps.append((seat.copy(), mask.astype(bool), action))
        _, mask, seat, rewards, terminated, _ = tables.step(action)
        if terminated.any():
            assert terminated.all()
            return *(np.stack(column, axis=1) for column in zip(*steps, strict=True)), -rewards


def compare(flags, offset, deals, generator, **changed_rules):
    """Assert equal turns, legal cards and points. Returns counts of the rare events met."""
    rules = rules_from_openspiel(flags).replace(pass_cycle=(offset,), **changed_rules)
    hands = skewed_hands(deals, generator)
    seats, masks, actions, points = play_deals(rules, hands, generator)

    # Each step as its legal cards and then 52 + the seat, so that a deal is one list to compare.
    marks = np.concatenate([masks[:, :, FROM_OPENSPIEL], np.eye(4, dtype=bool)[seats]], axis=2)
    expected = (np.flatnonzero(marks) % 56).tolist()
    ends = marks.sum(axis=(1, 2)).cumsum().tolist()
    theirs = np.array(TO_OPENSPIEL)
    dealt = theirs[hands.transpose(0, 2, 1).reshape(deals, 52)].tolist()
    game = pyspiel.load_game("hearts", flags)
    rows = zip(dealt, theirs[actions].tolist(), [0, *ends], ends, points.tolist(), strict=False)
    for cards, moves, start, end, scored in rows:
        state, seen = game.new_initial_state(), []
        for chance in (offset, *cards):
            state.apply_action(chance)
        for move in moves:
            seen += state.legal_actions()
            seen.append(52 + state.current_player())
            state.apply_action_with_legality_check(move)
        assert seen == expected[start:end], f"{flags}\n{state}"
        assert [26 - value for value in state.returns()] == scored, f"{flags}\n{state}"

    plays = actions[:, -52:]
    hearts = SUITS[plays] == 2
    return collections.Counter(
        deals=deals,
        moons=int((points.sum(axis=1) > 26).sum()),
        first_trick_penalties=int((hearts | (plays == 49))[:, :4].any(axis=1).sum()),
        first_heart_led=int((hearts.argmax(axis=1) % 4 == 0).sum()),
    )


def offsets(flags):
    return range(4 if flags.get("pass_cards", True) else 1)


def main(deals):
    """Half the deals under the standard rules, and half spread over every setting of the flags."""
    generator, total = np.random.default_rng(1), collections.Counter()
    for flags in ALL_FLAGS + [STANDARD_FLAGS] * 256:
        for offset in offsets(flags):
            total += compare(flags, offset, -(-deals // 512 // len(offsets(flags))), generator)
    print("No disagreement:", dict(total))


if __name__ == "__main__":
    main(int(sys.argv[1]))
