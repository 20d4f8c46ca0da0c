"""Logging a run to MLflow, in a file on this machine, with no server and no network.

pip install -e ".[train]" mlflow
python examples/mlflow_tracking.py --out runs/tracked
mlflow ui --backend-store-uri sqlite:///runs/tracked/mlflow.db
"""

import argparse
import os
from pathlib import Path

from hearts_training import train

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"  # Otherwise importing MLflow calls its makers.

import mlflow

SETTINGS = {"training.deals_per_update": 512, "training.minibatches": 4}


def log(metrics):
    edges = {f"edge/{name}": score["edge"] for name, score in metrics.pop("edges", {}).items()}
    mlflow.log_metrics(metrics | edges, step=metrics["deals"])


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, default=Path("runs/tracked"))
    parser.add_argument("--deals", type=int, default=50_000)
    options = parser.parse_args(arguments)

    out, settings = options.out.absolute(), SETTINGS | {"deals": options.deals}
    out.mkdir(parents=True)
    mlflow.set_tracking_uri(f"sqlite:///{out / 'mlflow.db'}")
    experiment = mlflow.create_experiment("hearts", (out / "artifacts").as_uri())
    with mlflow.start_run(experiment_id=experiment):
        mlflow.log_params(settings)
        run = train("quick", out=out / "run", overrides=settings, callbacks=[log])
        mlflow.log_artifact(run.path / "results.json")


if __name__ == "__main__":
    main()
