"""A curriculum: train against `level:1` until it is beaten, then against the next that is not.

python examples/curriculum.py --out runs/curriculum
"""

import argparse

from hearts_env import evaluate
from hearts_training import StopTraining, resume, train

TOP_LEVEL = 10
SETTINGS = {
    "training.deals_per_update": 512,
    "training.minibatches": 4,
    "opponents.self_play": 0,
}


def against(level):
    """Each of these replaces the whole of the last level's setting."""
    return {"opponents.named": {f"level:{level}": 1}, "monitor.opponents": [f"level:{level}"]}


def stop_once_ahead(metrics):
    scores = metrics.get("edges", {}).values()
    if any(score["ci95"][0] > 0 for score in scores) and metrics["progress"] < 1:
        raise StopTraining


def beats(run, level):
    return evaluate(run, f"level:{level}", deals=200, seats=2)["ci95"][0] > 0


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", default="runs/curriculum")
    parser.add_argument("--deals", type=int, default=50_000)
    options = parser.parse_args(arguments)

    # One run, so the budget, the schedules and the optimiser carry on from level to level.
    settings = SETTINGS | {"deals": options.deals} | against(1)
    run = train("quick", out=options.out, overrides=settings, callbacks=[stop_once_ahead])
    level = 1
    while (last := run.metrics[-1])["progress"] < 1:
        level += 1
        while level < TOP_LEVEL and beats(run, level):
            level += 1
        print(f"After {last['deals']:,} deals, on to level {level}.")
        callbacks = [stop_once_ahead] if level < TOP_LEVEL else []
        run = resume(run, overrides=against(level), callbacks=callbacks)
    return run


if __name__ == "__main__":
    main()
