import pytest

pytest.importorskip("torch")
pytest.importorskip("optuna")

import optuna

from examples import optuna_study as example
from hearts_training import Run
from tests.examples.short_run import SMALL_RUN


def test_a_pruned_trial_stops_early_and_the_best_is_trained_again(tmp_path, monkeypatch):
    monkeypatch.setattr(example, "SETTINGS", SMALL_RUN)
    monkeypatch.setattr(optuna.Trial, "should_prune", lambda trial: trial.number == 1)
    study = example.main(["--out", str(tmp_path), "--trials", "2", "--deals", "32"])
    assert [trial.state.name for trial in study.trials] == ["COMPLETE", "PRUNED"]
    assert [list(trial.intermediate_values) for trial in study.trials] == [[16, 32], [16]]
    assert [len(Run(tmp_path / name).metrics) for name in ("trial0", "trial1", "best")] == [2, 1, 8]
    rate = study.best_params["training.learning_rate"]
    assert f"learning_rate = {rate}" in (tmp_path / "best/config.toml").read_text()
