"""Gong Zhu's scoring as a reward of one's own: train for it, and compare with players of Hearts.

pip install -e ".[train]"
python examples/gong_zhu.py --out runs/gong_zhu
"""

import argparse

import numpy as np

import hearts_env
import hearts_training

PIG, SHEEP, DOUBLER = map(hearts_env.parse_card, ("QS", "JD", "TC"))
HEARTS = slice(26, 39)
VALUES = np.zeros(52)
VALUES[HEARTS] = [0, 0, 0, -10, -10, -10, -10, -10, -10, -20, -30, -40, -50]
VALUES[PIG], VALUES[SHEEP] = -100, 100

# Any card may be led or discarded, and nothing is passed.
RULES = {"pass_cycle": [0], "first_trick_points": True, "must_break_hearts": False, "moon": "off"}


def gong_zhu(taken):
    """Each seat's score [n, players], from the cards that it took, bool [n, players, 52]."""
    all_hearts = taken[..., HEARTS].all(axis=-1)
    score = np.where(all_hearts, taken @ np.abs(VALUES), taken @ VALUES)
    others = taken[..., HEARTS].any(axis=-1) | taken[..., PIG] | taken[..., SHEEP]
    return np.where(taken[..., DOUBLER], np.where(others, 2 * score, 50), score)


def margin(deals):
    """The trainer's hook. It learns best from rewards of about the size of Hearts' points."""
    score = gong_zhu(np.asarray(deals.taken.cpu())) / 10
    return (score - score.mean(axis=1, keepdims=True)) * 4 / 3


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", default="runs/gong_zhu", help="a new folder")
    parser.add_argument("--deals", type=int, default=100_000, help="to train on")
    parser.add_argument("--test-deals", type=int, default=2000)
    options = parser.parse_args(arguments)
    settings = {"rules": RULES, "hooks.reward": margin, "deals": options.deals, "workers": 1}
    settings |= {"monitor.opponents": [], "monitor.final_opponents": []}
    run = hearts_training.train("quick", out=options.out, overrides=settings)
    for opponent in ("heuristic", "champion"):
        result = hearts_env.evaluate(
            run.path, opponent, rules=RULES, reward=gong_zhu, deals=options.test_deals, seats=2
        )
        low, high = result["ci95"]
        print(f"Over {opponent}: {result['edge']:+.1f} a deal (95%: {low:+.1f} to {high:+.1f})")


if __name__ == "__main__":
    main()
