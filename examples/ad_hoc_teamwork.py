"""Does training beside a population of partners beat self-play, beside partners never met?

pip install -e ".[train]"
python examples/ad_hoc_teamwork.py --out runs/ad_hoc_teamwork
"""

import argparse
from pathlib import Path

import numpy as np

import hearts_env
import hearts_training


class Lowest:
    """Always plays its lowest rank."""

    def act(self, observations, masks):
        return np.where(masks, np.arange(52) % 13, 13).argmin(axis=1)


CROWD = hearts_env.Population(["random", "level:3", "heuristic"])
UNSEEN = {"shooter": "shooter", "champion": "champion", "lowest": Lowest()}
# Both start from a network for Hearts without partners, and face the same pair. Only the partner
# differs: a copy of the learner, or one of the crowd.
AGENTS = {"self-play": {"opponents.learner_seats": 2}, "population": {"opponents.partner": CROWD}}
CONFIG = {
    "rules": "partnership",
    "start_from": "champion_fast",
    "workers": 1,
    "training": {"learning_rate": 0.002, "policy_share": 0.7, "critic_first": 0.1},
    "ppo": {"entropy": 0.05},
    "opponents": {"self_play": 0, "named": {"heuristic": 1}},
    "monitor": {"opponents": [], "final_opponents": [], "keep": 0},
}
STUDENT_T = {2: 12.71, 3: 4.30, 4: 3.18, 5: 2.78}


def margins(out, seed, deals, test_deals):
    """[agents, partners]: beside each unseen partner, their mean, the crowd and its own copy."""
    agents = {}
    for name, own in AGENTS.items():
        settings = own | {"seed": seed, "deals": deals}
        agents[name] = hearts_training.train(CONFIG, out=out / name, overrides=settings).path
    partners = UNSEEN | {"crowd": CROWD} | agents
    result = hearts_env.cross_play(agents, partners=partners, deals=test_deals, seed=100 + seed)
    unseen, crowd, copies = np.split(
        np.array(result["margins"]), [len(UNSEEN), len(UNSEEN) + 1], axis=1
    )
    return np.column_stack([unseen, unseen.mean(axis=1), crowd, copies.diagonal()])


def interval(by_seed):
    reach = STUDENT_T[len(by_seed)] * np.std(by_seed, ddof=1) / len(by_seed) ** 0.5
    return f"{np.mean(by_seed):+.2f} ± {reach:.2f}"


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, default=Path("runs/ad_hoc_teamwork"))
    parser.add_argument("--seeds", type=int, default=4, choices=STUDENT_T)
    parser.add_argument("--deals", type=int, default=25_000, help="to train each agent on")
    parser.add_argument("--test-deals", type=int, default=1000, help="for each seed and partner")
    options = parser.parse_args(arguments)
    sizes = options.deals, options.test_deals
    found = np.array([margins(options.out / f"{s}", s, *sizes) for s in range(options.seeds)])
    print("The pair's margin over heuristic, with 95% intervals across seeds")
    print(f"{'Partner':12}", *(f"{name:>16}" for name in [*AGENTS, "difference"]))
    for name, (own, crowded) in zip(
        [*UNSEEN, "all unseen", "crowd", "itself"], found.T, strict=True
    ):
        print(f"{name:12}", *(f"{interval(each):>16}" for each in (own, crowded, crowded - own)))
    return found


if __name__ == "__main__":
    main()
