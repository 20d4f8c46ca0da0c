"""A user's own modules and programs run from their own config, and from no stored file unasked."""

import shlex
import shutil
import signal
import sys
from pathlib import Path

import pytest
import tomli_w

from hearts_env import HeartsError, evaluate, load_policy
from hearts_training.cli import main
from hearts_training.config import load_config
from hearts_training.trainer import train
from tests.training.test_checkpoint import turns
from tests.training.tiny import TINY, config_file, described, start, tiny, wait_for_checkpoint

ROOT = Path(__file__).parents[2]
MODULE = "tests.training.own_modules:Linear"


@pytest.fixture(scope="module")
def own_run(tmp_path_factory):
    run = tmp_path_factory.mktemp("own") / "run"
    assert train(tiny({"network.module": MODULE}, deals=1), run) == 0
    return run


@pytest.fixture
def download(own_run, tmp_path, monkeypatch):
    """A run whose module leaves a mark when it is imported."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("marking.py").write_text(
        f"open('mark', 'w').close()\nfrom {MODULE.replace(':', ' import ')}"
    )
    run = Path(shutil.copytree(own_run, tmp_path / "run"))
    for file in [run / "config.toml", *run.glob("checkpoints/*/model.json")]:
        file.write_text(file.read_text().replace(MODULE, "marking:Linear"))
    Path("given.toml").write_text(tomli_w.dumps(TINY | {"deals": 1}))
    yield
    sys.modules.pop("marking", None)


@pytest.mark.parametrize(
    "command",
    [
        "resume run",
        "run run/config.toml --out new",
        "run given.toml --set start_from=run --out new",
        "run given.toml --set opponents.named.run=1 --out new",
        """run given.toml --set 'monitor.final_opponents=["run"]' --out new""",
    ],
)
def test_a_stored_module_is_imported_only_with_leave(command, download, capsys):
    assert main(shlex.split(command)) == 2
    message = capsys.readouterr().err
    assert "import the module 'marking:Linear'" in message
    assert "--trust-code" in message
    assert not Path("mark").exists()
    assert not Path("new").exists()
    assert main([*shlex.split(command), "--trust-code"]) == 0
    assert Path("mark").exists()


def test_export_asks_for_leave_and_pack_and_critic_from_import_nothing(download, finished_run):
    assert main(["export", "run", "policy.onnx"]) == 2
    assert main(["pack", "run", "packed"]) == 0
    assert train(tiny(start_from=str(finished_run), critic_from="run", deals=1), Path("new")) == 0
    assert not Path("mark").exists()


def test_a_module_that_the_users_own_config_names_needs_no_leave(download):
    config = tiny({"network.module": "marking:Linear"}, start_from="run", deals=1)
    assert train(config, Path("new")) == 0


@pytest.mark.parametrize("key", ["opponents.named", "monitor.opponents", "monitor.final_opponents"])
def test_a_stored_program_is_started_only_with_leave(key, finished_run, tmp_path, capsys):
    program = f"cmd:touch {tmp_path / 'mark'}"
    run = Path(shutil.copytree(finished_run, tmp_path / "run"))
    config = tiny({key: {program: 1} if key == "opponents.named" else [program]})
    Path(config_file(run, config)).replace(run / "config.toml")
    assert main(["resume", str(run)]) == 2
    assert "start the program 'touch " in capsys.readouterr().err
    assert not (tmp_path / "mark").exists()


def test_a_player_given_on_the_command_line_needs_no_leave(finished_run, tmp_path):
    run, program = (
        shutil.copytree(finished_run, tmp_path / "run"),
        f"{sys.executable} -m hearts_env",
    )
    settings = ["--set", "deals=129", "--set", f'monitor.opponents=["cmd:{program} bot random"]']
    assert main(["resume", str(run), *settings]) == 0


def test_workers_train_an_own_module_and_the_printed_command_resumes_it(tmp_path):
    settings = {"network.module": MODULE, "monitor.every_seconds": 0.1}
    config, run = config_file(tmp_path, tiny(settings, workers=2, minutes=10)), tmp_path / "it's 2"
    process = start("run", config, "--out", run, cwd=ROOT)
    wait_for_checkpoint(run, process)
    process.send_signal(signal.SIGINT)
    _, *words = shlex.split(process.communicate()[1].partition("Carry on with: ")[2])
    deals = described(run).progress.deals + 16
    assert main([*words, "--set", f"deals={deals}", "--set", "workers=1"]) == 0
    assert described(run).progress.deals == deals


def test_the_hint_for_a_folder_in_use_gives_leave_only_for_the_users_own_code(own_run):
    with pytest.raises(HeartsError, match=r"resume \S+ --trust-code$"):
        train(tiny({"network.module": MODULE}), own_run)
    with pytest.raises(HeartsError, match=r"resume \S+$"):
        train(tiny(), own_run)


@pytest.mark.parametrize(
    ("returns", "message"),
    [
        ("column", r"has the shape \[(\d+)\], not torch.\w+ of shape \[\1, 1\]"),
        ("pair", "must return a float tensor.*not a tuple"),
        ("nothing", "not a NoneType"),
        ("integers", "not torch.int64"),
        ("detached", "parameters that can be trained"),
        ("mistake", r"raised RuntimeError.*own_modules.py, line \d+"),
        (None, r"forward\(table, cards, owner\).*TypeError"),
    ],
)
def test_a_module_that_does_not_fit_is_refused_before_the_run_is_made(returns, message, tmp_path):
    network = {"module": MODULE, "options": {"returns": returns}}
    if not returns:
        network = {"module": "tests.training.own_modules:TooFewArguments"}
    with pytest.raises(HeartsError, match=message):
        train(tiny(network=network), tmp_path / "run")
    assert not list(tmp_path.iterdir())


def test_the_example_trains_plays_its_favourite_and_searches(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    settings = {"deals": 32, "workers": 1, "monitor.final_opponents": [], "monitor.opponents": []}
    train(load_config("examples/own_network.toml", settings | {"objective": "win"}), tmp_path)
    policy = load_policy(tmp_path, trust_code=True)
    assert type(policy.module).__name__ == "PooledCards"
    for batch, actions in turns(policy):
        probs = policy.preferences(policy.views_from(batch.observation, batch.action_mask))
        assert probs.argmax(axis=1).tolist() == actions.tolist()
        assert (probs * batch.action_mask).sum(axis=1) == pytest.approx(1, abs=1e-5)

    single = load_policy(tmp_path, trust_code=True, deals=1)
    assert evaluate(policy, single, deals=20, seats=2)["edge"] == 0
    assert evaluate(policy, single, matches=5, seats=2)["edge"] == 0
    searcher = load_policy(f"{tmp_path}+search:2", trust_code=True)
    assert len(list(turns(searcher, tables=1, steps=20))) == 20
