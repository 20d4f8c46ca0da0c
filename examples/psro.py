"""Policy-space response oracles (PSRO) on `mini`: does the mixture's exact NashConv fall?

pip install -e ".[train]"
python examples/psro.py --out runs/psro
"""

import argparse
import itertools
from pathlib import Path

import numpy as np

import hearts_env
import hearts_training

CONFIG = {
    "rules": "mini",
    "workers": 1,
    "network": {"table": [48], "card": [32, 16], "critic": [48], "belief": [8]},
    "training": {"deals_per_update": 2048, "learning_rate": 0.01, "policy_share": 1},
    "opponents": {"self_play": 0, "learner_seats": 1},
    "monitor": {"opponents": [], "final_opponents": [], "keep": 0},
}
STUDENT_T = {2: 12.71, 3: 4.30, 4: 3.18, 5: 2.78}


def meta_game(policies, known, **size):
    """[i, j, k]: the margin of i, with j on its left and k on its right. `known` is added to."""
    for table in itertools.product(range(len(policies)), repeat=3):
        if table not in known:
            result = hearts_env.evaluate_table([policies[i] for i in table], rules="mini", **size)
            for seat, player in enumerate(result["players"]):
                known[table[seat:] + table[:seat]] = player["margin"] * (len(set(table)) > 1)
    return np.reshape([known[table] for table in sorted(known)], [len(policies)] * 3)


def meta_strategy(payoffs, steps=5000):
    """The average of regret matching against itself. With three players it may miss a Nash."""
    regrets, total = np.full(len(payoffs), 1e-9), np.zeros(len(payoffs))
    for step in range(steps):
        shares = regrets / regrets.sum()
        values = payoffs @ shares @ shares
        regrets = np.maximum(regrets + values - values @ shares, 1e-9)
        total += step * shares
    return total / total.sum()


def psro(out, seed, options):
    """The NashConv of the mixture at the start, and after each best response has joined it."""
    names, known, mixture = ["heuristic"], {}, hearts_env.Population(["heuristic"])
    curve = [hearts_env.exploitability(mixture, "mini", greedy=True)]
    for number in range(options.rounds):
        settings = {"opponents.named": mixture, "deals": options.deals, "seed": 100 * seed + number}
        run = hearts_training.train(CONFIG, out=out / f"{number}", overrides=settings)
        names.append(run.path)
        policies = [hearts_env.load_policy(name, "mini") for name in names]
        shares = meta_strategy(meta_game(policies, known, deals=options.table_deals, seed=seed))
        mixture = hearts_env.Population(
            {n: s for n, s in zip(names, shares, strict=True) if s > 0.005}
        )
        curve.append(hearts_env.exploitability(mixture, "mini", greedy=True))
    return curve


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, default=Path("runs/psro"))
    parser.add_argument("--seeds", type=int, default=3, choices=STUDENT_T)
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument("--deals", type=int, default=40_000, help="to train each response on")
    parser.add_argument("--table-deals", type=int, default=1000, help="for each meta-game entry")
    options = parser.parse_args(arguments)
    curves = np.array([psro(options.out / f"{s}", s, options) for s in range(options.seeds)])
    print("NashConv by round, with its 95% interval across seeds, and each seed's")
    for number, by_seed in enumerate(curves.T):
        reach = STUDENT_T[options.seeds] * by_seed.std(ddof=1) / options.seeds**0.5
        print(f"{number:2}  {by_seed.mean():.2f} ± {reach:.2f}  {by_seed.round(2)}")
    return curves


if __name__ == "__main__":
    main()
