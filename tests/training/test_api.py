import os
import signal
import subprocess
import sys
import traceback

import numpy as np
import pytest
import torch

from hearts_env import HeartsError, Rules, evaluate
from hearts_training import Run, StopTraining, resume, train
from tests.training.own_modules import Linear
from tests.training.tiny import TINY, described, same_weights

RARELY_SAVED = {"deals": 16 * 100, "monitor.every_seconds": 60}


def raising(error, update=2):
    def callback(metrics):
        if metrics["update"] == update:
            raise error

    return callback


def test_importing_the_package_and_asking_for_help_need_no_train_extra():
    program = (
        "import sys; sys.modules.update(torch=None, pydantic=None)\n"
        "from hearts_training import StopTraining, cli, train; cli.main(['--help'])"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 0


def test_callbacks_see_each_update_and_change_nothing(finished_run, tmp_path):
    seen, before = [], torch.get_rng_state()
    watching = [dict.clear, lambda metrics: torch.rand(3), seen.append]
    run = train(TINY, out=str(tmp_path), overrides={"deals": 128}, callbacks=watching)
    assert run.path == tmp_path
    assert seen == run.metrics
    assert [row["update"] for row in seen] == list(range(1, 9))
    assert same_weights(run.path, finished_run)
    assert torch.get_rng_state().equal(before)


def test_a_run_that_a_callback_stopped_resumes_to_the_same_weights(finished_run, tmp_path):
    run = train(TINY, out=tmp_path, overrides={"deals": 128}, callbacks=[raising(StopTraining)])
    assert described(run.path).progress.updates == 2
    assert same_weights(resume(run).path, finished_run)


@pytest.mark.parametrize("error", [KeyError("mine"), OSError("mine"), HeartsError("mine")])
def test_an_error_in_a_callback_saves_and_keeps_its_traceback(error, tmp_path):
    with pytest.raises(type(error)) as caught:
        train(TINY, out=tmp_path, overrides=RARELY_SAVED, callbacks=[raising(error)])
    assert caught.value is error
    assert traceback.extract_tb(error.__traceback__)[-1].name == "callback"
    assert described(tmp_path).progress.updates == len(Run(tmp_path).metrics) == 2


@pytest.mark.parametrize(
    ("number", "ending"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)]
)
def test_a_signal_saves_and_then_ends_the_users_program(number, ending, tmp_path):
    with pytest.raises(ending):
        train(TINY, out=tmp_path, callbacks=[lambda metrics: os.kill(os.getpid(), number)])
    assert described(tmp_path).progress.updates == 2


async def awaited(metrics):
    pass


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"callbacks": [lambda: None]}, r"callback\(metrics\).*too many"),
        ({"callbacks": [lambda metrics, step: None]}, "missing a required argument: 'step'"),
        ({"callbacks": [3]}, "3 is not a function"),
        ({"callbacks": [awaited]}, "would never run"),
        ({"callbacks": print}, "list of functions"),
        ({"overrides": ["deals=1"]}, "must be a dict"),
        ({"overrides": {1: 2}}, "keys must be text"),
        ({"overrides": {"network.options.size": object()}}, "could not store"),
        ({"overrides": {"network.module": lambda: None}}, "top level"),
        ({"config": None}, "a name or a path"),
    ],
)
def test_a_mistake_is_refused_before_the_run_is_made(given, message, tmp_path):
    with pytest.raises(HeartsError, match=message):
        train(**{"config": TINY, "out": tmp_path / "run"} | given)
    assert not list(tmp_path.iterdir())


def test_a_config_takes_pythons_own_values(finished_run, tmp_path):
    rules = Rules.preset("omnibus", players=3)
    given = {"deals": np.int64(1), "network.card": (12, 8), "start_from": finished_run}
    assert train(TINY | {"rules": rules}, out=tmp_path, overrides=given).policy().rules == rules


def test_an_own_module_needs_leave_only_once_its_run_is_opened_by_path(tmp_path):
    run = train(TINY, out=tmp_path, overrides={"network.module": Linear, "deals": 1})
    run = resume(run, overrides={"deals": 32})
    assert evaluate(run.policy(), "random", deals=2)["deals"] == 2
    for opening in (Run(tmp_path).policy, lambda: resume(tmp_path)):
        with pytest.raises(HeartsError, match="trust_code=True"):
            opening()
    assert isinstance(resume(tmp_path, trust_code=True).policy().module, Linear)


SCRIPT = """
from beside import SIZE
from torch import nn
from hearts_training import StopTraining, train

class Mine(nn.Module):
    def __init__(self, table_size, card_size):
        super().__init__()
        self.score = nn.Linear(card_size, SIZE)

    def forward(self, table, cards, owner):
        return self.score(cards).sum(1)

def stop(metrics):
    if metrics["update"] == 3:
        raise StopTraining

mine = {"workers": 2, "deals": 1600, "network.module": Mine, "opponents.named": {"beside:bot": 1}}
run = train(CONFIG, overrides=mine, callbacks=[stop])
print(len(run.metrics), isinstance(run.policy().module, Mine))
"""


def test_workers_get_a_scripts_own_code_and_a_callback_stops_them_all(tmp_path):
    (folder := tmp_path / "scripts").mkdir()
    (folder / "beside.py").write_text(
        "import hearts_env\nSIZE = 2\nbot = hearts_env.load_policy('random')"
    )
    (folder / "mine.py").write_text(SCRIPT.replace("CONFIG", repr(TINY)))
    done = subprocess.run(
        [sys.executable, folder / "mine.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout == "3 True\n", done.stderr
    assert "Carry on with: hearts_training.resume(" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_notebook_shows_a_runs_scores_with_its_path_as_text(tmp_path):
    run = train(
        TINY,
        out=tmp_path / "<b>",
        overrides={"monitor.final_opponents": ["shooter"], "monitor.final_deals": 2},
    )
    page = run._repr_html_()
    assert "&lt;b&gt;" in page and "<b>" not in page
    assert f"{run.metrics[-1]['edges']['random']['edge']:+.2f}" in page and "shooter" in page
