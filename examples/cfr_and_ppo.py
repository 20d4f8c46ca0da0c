"""OpenSpiel's CFR+ beside our PPO on `mini`, with the exact NashConv of each as it learns.

pip install -e ".[train,openspiel]"
python examples/cfr_and_ppo.py --out runs/cfr_and_ppo
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import pyspiel
from matplotlib.figure import Figure

from hearts_env.evaluation.exact import exploitability
from hearts_env.openspiel import from_openspiel_policy, load_game
from hearts_env.rules import parse_settings, resolve_rules

SNAPSHOTS = 12


def cfr_curve(rules, iterations):
    """NashConv after 1, 2, 4, ... iterations."""
    # Other dealers would only repeat the tree, and `cached_tree` keeps Python out of each walk.
    game = load_game(rules, dealer=rules.players - 1)
    tree = pyspiel.load_game(f"cached_tree(game={game})")
    solver, curve = pyspiel.CFRPlusSolver(tree), {}
    for done in range(1, iterations + 1):
        solver.evaluate_and_update_policy()
        if done.bit_count() == 1 or done == iterations:
            policy = from_openspiel_policy(game, solver.tabular_average_policy())
            curve[done] = exploitability(policy, rules)
            print(f"CFR+, {done} iterations: NashConv {curve[done]:.3f}", flush=True)
    return curve


def ppo_curves(rules, settings, deals, run):
    """NashConv by deals played: of the network's probabilities, and of its best moves."""
    settings = [
        *(f"rules.{setting}" for setting in ["preset=mini", *settings]),
        *(f"deals={deals}", "workers=1", "monitor.every_seconds=2", "monitor.keep=1000"),
    ]
    command = [sys.executable, "-m", "hearts_training", "run", "quick", "--out", str(run)]
    command += [word for setting in settings for word in ("--set", setting)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    updates = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    played = {update["update"]: update["deals"] for update in updates}
    snapshots, sampled, greedy = sorted(run.glob("checkpoints/update-*")), {}, {}
    for snapshot in snapshots[:: -(1 + len(snapshots) // SNAPSHOTS)][::-1]:
        done = played[int(snapshot.name.removeprefix("update-"))]
        sampled[done] = exploitability(snapshot, rules)
        greedy[done] = exploitability(snapshot, rules, greedy=True)
        print(f"PPO, {done:,} deals: NashConv {sampled[done]:.3f}, greedy {greedy[done]:.3f}")
    return sampled, greedy


def plot(cfr, sampled, greedy, heuristic, path):
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    left.plot(cfr.keys(), cfr.values(), "o-", label="average policy")
    left.set(title="OpenSpiel's CFR+", xlabel="Iterations", ylabel="NashConv, in points of margin")
    for curve, style, label in ((sampled, "C1o-", "probabilities"), (greedy, "C2s-", "best moves")):
        right.plot([deals / 1000 for deals in curve], curve.values(), style, label=label)
    right.set(title="Our PPO", xlabel="Thousands of deals")
    for axes in (left, right):
        axes.axhline(heuristic, color="grey", linestyle="--", label="heuristic")
        axes.grid(alpha=0.3)
        axes.legend(loc="center right")
    left.set_ylim(bottom=0)
    figure.savefig(path, dpi=110)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, default=Path("runs/cfr_and_ppo"), help="a new folder")
    parser.add_argument("--iterations", type=int, default=32, help="of CFR+")
    parser.add_argument("--deals", type=int, default=200_000, help="for PPO")
    parser.add_argument("--set", action="append", default=[], metavar="RULE=VALUE")
    options = parser.parse_args(arguments)
    rules = resolve_rules("mini", **parse_settings(options.set))
    heuristic = exploitability("heuristic", rules)
    ppo = ppo_curves(rules, options.set, options.deals, options.out / "ppo")
    plot(cfr_curve(rules, options.iterations), *ppo, heuristic, options.out / "nash_conv.png")
    print(f"Saved {options.out / 'nash_conv.png'}")


if __name__ == "__main__":
    main()
