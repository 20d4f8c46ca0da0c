import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
import tomli_w
import torch
from hypothesis import given
from hypothesis import strategies as st

import hearts_env
from hearts_env import HeartsError, Rules
from hearts_env.nn.catalogue import shipped_checkpoints
from hearts_env.rules import parse_settings
from hearts_training.cli import main
from hearts_training.config import Config, load_config, parse_config, shipped_configs
from hearts_training.runs.start import new_start
from hearts_training.settings.sections import TrainingConfig
from tests.training.tiny import new_learner

CLEAN = 'minutes = 2\nobjective = "win"\n\n[rules]\npreset = "omnibus"\nplayers = 5\n'


@pytest.mark.parametrize("name", shipped_configs())
def test_a_shipped_config_survives_being_written_out(name, tmp_path):
    config = load_config(name)
    (tmp_path / "c.toml").write_text(tomli_w.dumps(config.to_dict()))
    assert load_config(tmp_path / "c.toml").to_dict() == config.to_dict()


@pytest.mark.parametrize(
    "saved", [CLEAN, "\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n\r\n"), CLEAN.upper()]
)
def test_a_config_reads_the_same_however_it_was_saved(saved, tmp_path):
    (tmp_path / "c.toml").write_bytes(saved.encode())
    config = load_config(tmp_path / "c.toml")
    assert (config.minutes, config.objective) == (2, "win")
    assert config.game_rules == Rules.preset("omnibus", players=5)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("minuts=3", "Did you mean 'minutes'"),
        ("training.minibatch=1", "training: unknown key 'minibatch'. Did you mean 'minibatches'"),
        ("learning_rate=0.1", "Did you mean 'training.learning_rate'"),
        ("players=5", "Did you mean 'rules.players'"),
        ("minutes=soon", "minutes: should be a valid number, not 'soon'"),
        ("minutes=0", "minutes: should be greater than 0"),
        ("minutes=NaN", "minutes: should be a finite number"),
        ("training.gae_lambda=1.5", "training.gae_lambda: should be less than or equal to 1"),
        ("ppo=3", "ppo: should be a table"),
        ("objective=wins", "'margin' or 'win'"),
        ("rules.moon=ad", "Did you mean 'add'"),
        ("rules=omnibu", "Did you mean 'omnibus'"),
        ("opponents.self_play=0", "must have a weight above 0"),
        ("opponents.learner_seats=4", "must be less than 4"),
        ("opponents.named.heuristc=1", "Did you mean 'heuristic'"),
        ('monitor.final_opponents=["randm"]', "Did you mean 'random'"),
        ("network.module=os:system", "is not an nn.Module class"),
        ("network.module=nowhere:Net", "network.module: Cannot import 'nowhere'"),
        ("start_from=nowhere", "no checkpoint or run"),
        ("critic_from=champion", "critic_from needs start_from"),
        ("algorithm=dqn", "'ppo', 'counterfactual' or 'distillation'"),
        pytest.param("network.options" + ".a" * 50_000 + "=1", "at most 32 deep", id="dots"),
        pytest.param("network.options.a=" + "[" * 99 + "]" * 99, "at most 32 deep", id="lists"),
        ("format=3", "needs a newer hearts-env"),
    ],
)
def test_a_bad_setting_is_refused_by_name_before_any_work(setting, message, tmp_path, capsys):
    assert main(["run", "quick", "--set", setting, "--out", str(tmp_path / "run")]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_counterfactual_learning_needs_pure_self_play():
    with pytest.raises(HeartsError, match="needs pure self-play"):
        load_config("league", {"counterfactual.alternatives": 20})


@pytest.mark.parametrize("line", ["KEY = 1", "[KEY]", "[[KEY]]", "x = { KEY = 1 }"])
@pytest.mark.parametrize("part", [".a", ' . "a\\"b"', ".''", ".1"])
def test_a_key_of_very_many_parts_is_refused_before_it_is_parsed(line, part, tmp_path, monkeypatch):
    monkeypatch.delattr("tomllib.loads")
    (tmp_path / "c.toml").write_text(line.replace("KEY", "a" + part * 50_000))
    with pytest.raises(HeartsError, match="at most 32 deep"):
        load_config(tmp_path / "c.toml")


def test_many_dots_outside_keys_are_fine(tmp_path):
    options = f"[network.options]\nweights = {[0.5] * 999}\n# {'.' * 99}"
    (tmp_path / "c.toml").write_text(f"minutes = 1\n{options}")
    assert len(load_config(tmp_path / "c.toml").network.options["weights"]) == 999


def test_a_config_needs_exactly_one_budget():
    for table in ({}, {"minutes": 1, "deals": 5}):
        with pytest.raises(HeartsError, match="exactly one budget"):
            parse_config(table)
    assert parse_config({"minutes": 1}, {"deals": 5}).minutes is None


def test_a_rule_set_on_a_resolved_config_still_lets_the_deck_follow_the_players():
    resolved = load_config("quick").to_dict()
    assert parse_config(resolved, {"rules.players": 5}).game_rules == Rules(players=5)


def test_an_unknown_config_gets_the_nearest_name():
    with pytest.raises(HeartsError, match="Did you mean 'quick'"):
        load_config("quik")


KEYS = st.sampled_from([*Config.model_fields, *TrainingConfig.model_fields, "players", "named", ""])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)


@given(st.dictionaries(KEYS, VALUES, max_size=3), st.lists(KEYS, min_size=1, max_size=3), VALUES)
def test_any_table_gives_a_config_or_a_clear_error(table, path, value):
    try:
        assert parse_config({"minutes": 1} | table, {".".join(path): value}).game_rules
    except HeartsError as error:
        assert "Value error" not in str(error)


@given(st.binary(max_size=40))
def test_any_file_gives_a_clear_error(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "fuzzed.toml"
    path.write_bytes(content)
    with pytest.raises(HeartsError):
        load_config(path)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("overrides", "key", "wanted"),
    [
        ({"ppo.clip": 0.3, "PPO": {"entropy": 0.5}}, "ppo", {"clip": 0.3, "entropy": 0.5}),
        ({"ppo.deals_per_update": 32, "ppo": {"clip": 1}}, "training", {"deals_per_update": 32}),
        ({"ppo.clip": 0.3, "ppo": {"clip": 0.3}}, "ppo", {"clip": 0.3}),
        ({"opponents": {"league": 1}}, "opponents", {"league": 1, "self_play": 0.6}),
        ({"opponents": {}}, "opponents", {"league": 0}),
        ({"rules.players": 5, "rules": "spot"}, "rules", {"preset": "spot", "players": 5}),
        (
            {"opponents.named.a.b": 1, "opponents": {"named": {"random": 2}}},
            "opponents",
            {"named": {"random": 2, "a.b": 1}},
        ),
    ],
)
def test_dotted_keys_and_tables_mix_in_any_order_and_drop_nothing(overrides, key, wanted, order):
    config = load_config("league", dict(list(overrides.items())[::order])).to_dict()
    assert {name: config[key][name] for name in wanted} == wanted


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "overrides",
    [
        {"ppo.clip": 0.3, "ppo": {"clip": 0.4}},
        {"ppo.clip": 0.3, "PPO.Clip": 0.4},
        {"ppo.minibatches": 3, "training.minibatches": 4},
        {"rules": "spot", "rules.preset": "omnibus"},
        {"opponents.named": {"random": 1}, "opponents.named.random": 2},
        {"opponents.named": {"random": 1}, "opponents": {"named": {"shooter": 1}}},
        {"minutes": 1, "deals": 5},
    ],
)
def test_a_setting_with_two_values_is_refused(overrides, order):
    given = dict(list(overrides.items())[::order])
    for arguments in (({"minutes": 1}, given), ({"minutes": 1} | given,)):
        with pytest.raises(HeartsError, match=r"given twice|exactly one budget"):
            parse_config(*arguments)


@pytest.mark.parametrize("again", ["--set=seed=2", "--seed=2"])
def test_the_command_refuses_a_setting_with_two_values(again, tmp_path, capsys):
    assert main(["run", "quick", "--set=seed=1", again, "--out", str(tmp_path / "run")]) == 2
    assert "twice" in capsys.readouterr().err


def test_a_config_of_format_1_means_what_it_did():
    stored = Path(__file__).parent / "fixtures"
    old, new = (load_config(stored / f"config_format_{number}.toml") for number in (1, 2))
    assert old == new
    assert old.to_dict() == tomllib.loads((stored / "config_format_2.toml").read_text())
    assert old.chosen_algorithm is old.counterfactual
    assert (old.counterfactual.alternatives, old.training.critic_first) == (36, 0.075)


@pytest.mark.parametrize("name", sorted(shipped_configs().keys() - {"champion"}))
def test_a_shipped_config_trains_as_written(name):
    start = new_start(load_config(name, {"training.deals_per_update": 2, "device": "cpu"}))
    learner = new_learner(start.config)
    learner.networks.load_state_dict(start.weights)
    # Without the optimiser, whose first step would take a second.
    learner.optimizer.minimise = lambda losses, *settings: sum(
        map(sum, losses.values()), torch.zeros((), requires_grad=True)
    ).backward()
    assert learner.update(1, 0.5)["entropy"] > 0


def test_the_second_run_of_the_champion_for_any_rules_works_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(shipped_checkpoints()["champion_any_rules"], "runs/first")
    text = shipped_configs()["champion_any_rules"].read_text().partition("\ndeals =")[0]
    words = shlex.split(text.rpartition("hearts-train run")[2].replace("\\\n#", ""))
    start = new_start(load_config(words[0], parse_settings(words[2::2])))
    assert start.config.chosen_algorithm is start.config.distillation


def test_the_command_gives_its_release(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert hearts_env.__version__ in capsys.readouterr().out
