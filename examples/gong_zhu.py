"""Gong Zhu's scoring as a reward of one's own: train for it, and compare with players of Hearts.

pip install -e ".[train]"
python examples/gong_zhu.py --out runs/gong_zhu
"""

import argparse

import numpy as np
import torch

import hearts_env
import hearts_training

PIG, GOAT, DOUBLER = map(hearts_env.parse_card, ("QS", "JD", "TC"))
HEARTS = slice(26, 39)
VALUES = np.zeros(52, int)
VALUES[HEARTS] = [0, 0, 0, -10, -10, -10, -10, -10, -10, -20, -30, -40, -50]
VALUES[PIG], VALUES[GOAT] = -100, 100

# The features know cards by their points, and offer just one of two that touch and cost the same.
# So the rules have Gong Zhu's values as penalties, and a rough one for the ten of clubs.
POINTS = -VALUES
POINTS[DOUBLER] = 20
RULES = hearts_env.Rules(
    points=POINTS.tolist(),
    pass_cycle=[0],
    first_trick_points=True,
    must_break_hearts=False,
    moon="off",
)


def gong_zhu(taken):
    """Each seat's score [n, players], from the cards that it took, bool [n, players, 52].

    No card is exposed. All the hearts are worth +200, and with the other three scoring cards the
    pig is worth +100 too. House rules differ on that.
    """
    all_hearts = taken[..., HEARTS].all(axis=-1)
    all_sixteen = all_hearts & taken[..., [PIG, GOAT, DOUBLER]].all(axis=-1)
    score = taken @ VALUES + 400 * all_hearts + 200 * all_sixteen
    to_double = taken[..., HEARTS].any(axis=-1) | taken[..., PIG] | taken[..., GOAT]
    return np.where(taken[..., DOUBLER], np.where(to_double, 2 * score, 50), score)


def margin(deals):
    """The trainer's hook: a seat's score over the others' mean, in points of a 26-point deal."""
    score = torch.from_numpy(gong_zhu(deals.taken.cpu().numpy())) * 26 / RULES.penalty_total
    return (score - score.mean(dim=1, keepdim=True)) * 4 / 3


def main(arguments=None, overrides=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", default="runs/gong_zhu", help="a new folder")
    parser.add_argument("--deals", type=int, default=60_000, help="to train on")
    parser.add_argument("--test-deals", type=int, default=2000)
    options = parser.parse_args(arguments)
    settings = {"rules": RULES, "hooks.reward": margin, "deals": options.deals, "workers": 1}
    settings |= {"monitor.opponents": [], "monitor.final_opponents": []} | (overrides or {})
    run = hearts_training.train("quick", out=options.out, overrides=settings)
    results = {}
    for opponent in ("random", "heuristic", "champion"):
        results[opponent] = result = hearts_env.evaluate(
            run.path, opponent, rules=RULES, reward=gong_zhu, deals=options.test_deals, seats=2
        )
        low, high = result["ci95"]
        print(f"Over {opponent}: {result['edge']:+.1f} a deal (95%: {low:+.1f} to {high:+.1f})")
    return results


if __name__ == "__main__":
    main()
