"""The credit test: undiscounted, each seat's learning target is its own reward for the deal.

Logged returns can look right while the reward reaches only some seats or some moves.
"""

import numpy as np


def pay_at_the_end(monkeypatch, example):
    """Make an example's targets plain sums of sparse rewards."""
    monkeypatch.setattr(example, "GAE_LAMBDA", 1.0)
    monkeypatch.setitem(example.SETTINGS, "dense", False)


def margins(scores):
    scores = np.asarray(scores, float)
    return (scores.sum() - scores) / (len(scores) - 1) - scores


def assert_one_seat_credited(targets, rewards, dones):
    """Each argument is [tables, steps]. Steps of a deal that has not ended are left out."""
    checked = 0
    tables = zip(np.asarray(targets), np.asarray(rewards), np.asarray(dones), strict=True)
    for target, reward, done in tables:
        start = 0
        for end in done.nonzero()[0]:
            assert reward[end] != 0, "No standard deal has a margin of 0, so a reward was lost."
            np.testing.assert_allclose(target[start : end + 1], reward[end], atol=1e-3)
            checked, start = checked + end + 1 - start, end + 1
    assert checked > np.asarray(targets).size / 2
