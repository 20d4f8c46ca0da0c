"""Tuning with Optuna, which stops the trials that fall behind, and then training the best.

pip install -e ".[train]" optuna
python examples/optuna_study.py --out runs/study
"""

import argparse
from pathlib import Path

import optuna

from hearts_training import train

# A budget in deals is scored at each tenth, so every trial reports at the same steps.
SETTINGS = {"training.deals_per_update": 256, "training.minibatches": 3, "monitor.deals": 100}


def objective(trial, out, settings):
    chosen = {
        "training.learning_rate": trial.suggest_float(
            "training.learning_rate", 3e-4, 3e-2, log=True
        ),
        "ppo.entropy": trial.suggest_float("ppo.entropy", 0.02, 0.4, log=True),
    }

    def report(metrics):
        if "edges" in metrics:
            trial.report(metrics["edges"]["heuristic"]["edge"], metrics["deals"])
            if metrics["progress"] < 1 and trial.should_prune():
                raise optuna.TrialPruned  # The run is saved, and then this reaches Optuna.

    overrides = settings | chosen | {"monitor.final_opponents": []}
    run = train("quick", out=out / f"trial{trial.number}", overrides=overrides, callbacks=[report])
    return run.metrics[-1]["edges"]["heuristic"]["edge"]


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, default=Path("runs/study"))
    parser.add_argument("--trials", type=int, default=8)
    parser.add_argument("--deals", type=int, default=7_680, help="for each trial")
    options = parser.parse_args(arguments)

    pruner = optuna.pruners.MedianPruner(n_startup_trials=2, n_warmup_steps=options.deals // 4)
    sampler = optuna.samplers.TPESampler(n_startup_trials=4, seed=0)
    study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
    settings = SETTINGS | {"deals": options.deals}
    study.optimize(lambda trial: objective(trial, options.out, settings), options.trials)
    pruned = study.get_trials(states=[optuna.trial.TrialState.PRUNED])
    print(f"{len(pruned)} of {options.trials} trials were pruned. The best: {study.best_params}")

    # The best trial's own score is flattered by being the best. This run's closing score is not.
    longer = settings | study.best_params | {"deals": 4 * options.deals, "seed": 1}
    train("quick", out=options.out / "best", overrides=longer)
    return study


if __name__ == "__main__":
    main()
