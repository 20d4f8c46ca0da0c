"""What leaves the machine: packed checkpoints and ONNX files."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import hearts_training
from hearts_env import HeartsError, Rules, load_policy
from hearts_env.nn.catalogue import open_checkpoint, snapshots
from hearts_training.cli import main
from hearts_training.export import onnx_inputs
from hearts_training.trainer import train
from tests.training.test_checkpoint import edit, turns
from tests.training.tiny import described, tiny, weights_of

PATHS = ["/home/secret/run", "secret", "../secret+search", "C:\\secret", "cmd:python secret.py"]
PUBLIC = ["heuristic", "champion_v1+search:8", "search:20", "openspiel:ismcts"]


def test_a_packed_checkpoint_is_smaller_and_nearly_the_same(finished_run, tmp_path):
    packed = tmp_path / "packed"
    assert main(["pack", str(finished_run), str(packed)]) == 0
    sizes = [len(open_checkpoint(str(path)).content()) for path in (finished_run, packed)]
    assert sizes[1] < 0.6 * sizes[0]
    whole, half = (weights_of(path)["policy.card.weight"] for path in (finished_run, packed))
    assert whole.allclose(half.float(), atol=1e-3)
    assert described(packed).config == described(finished_run).config
    assert main(["pack", str(finished_run), str(packed)]) == 2


def test_a_packed_checkpoint_holds_no_local_path(finished_run, tmp_path, capsys):
    def name_paths(description):
        config, names = description["config"], PATHS + PUBLIC
        config |= {"start_from": "secret", "critic_from": "~/secret"}
        config["monitor"] |= {"opponents": names, "final_opponents": names}
        config["opponents"]["named"] = dict.fromkeys(names, 1)
        config["network"]["options"] = {"files": [{"a": "data/secret.npy"}], "results": "relu"}
        description["results"] = {name: {"edge": 1, "seats": "all"} for name in names}
        description["earlier_runs"] = [{"config": config}]

    own = Path(shutil.copytree(open_checkpoint(str(finished_run)).folder, tmp_path / "own"))
    edit(own, name_paths)
    assert main(["pack", str(own), str(tmp_path / "packed")]) == 0
    assert "data/secret.npy" in capsys.readouterr().err
    assert not any(b"secret" in file.read_bytes() for file in (tmp_path / "packed").iterdir())
    packed = described(tmp_path / "packed")
    assert list(packed.results) == packed.config["monitor"]["opponents"]
    assert list(packed.results)[len(PATHS) :] == PUBLIC
    assert packed.config["network"]["options"]["results"] == "relu"
    assert len(list(turns(load_policy(tmp_path / "packed"), tables=1))) == 70


def assert_plays_alike(session, name, tables=16, **overrides):
    rules = open_checkpoint(str(name)).rules
    policy = load_policy(name, rules, trust_code=True, **overrides)
    for batch, actions in turns(policy, tables, steps=150):
        best, logits = session.run(None, onnx_inputs(*batch[:2], session, **overrides))
        assert best.tolist() == actions.tolist()
        assert np.isneginf(logits[batch.action_mask == 0]).all()


def test_an_exported_champion_makes_its_moves_in_matches_and_in_single_deals(tmp_path):
    out = tmp_path / "policy.onnx"
    assert main(["export", "champion_v1", str(out)]) == 0
    session = onnxruntime.InferenceSession(out)
    assert_plays_alike(session, "champion_v1")
    assert_plays_alike(session, "champion_v1", tables=1, deals=1)
    for batch, actions in turns(load_policy("champion_v1"), steps=150):
        assert session.run(None, onnx_inputs(*batch[:2]))[0].tolist() == actions.tolist()
    with pytest.raises(HeartsError, match="differs in moon"):
        onnx_inputs(*batch[:2], session, moon="off")

    metadata = session.get_modelmeta().custom_metadata_map
    assert (metadata["objective"], metadata["features_version"]) == ("win", "2")
    assert Rules(**json.loads(metadata["rules"])) == Rules()
    for place in (sys.prefix, Path(hearts_training.__file__).parent, ".py"):
        assert str(place).encode() not in out.read_bytes()


def test_an_exported_network_ignores_scores_that_it_was_not_trained_on(tmp_path):
    network = {"module": "examples.own_network:PooledCards", "options": {"width": 8}}
    train(tiny(network=network, rules={"players": 5}, deals=1), run := tmp_path / "run")
    out = tmp_path / "policy.onnx"
    assert main(["export", str(run), str(out), "--trust-code"]) == 0
    assert_plays_alike(onnxruntime.InferenceSession(out), run)


def test_an_exported_network_for_any_rules_plays_them_all(tmp_path):
    out = tmp_path / "policy.onnx"
    assert main(["export", "champion_any_rules", str(out)]) == 0
    session = onnxruntime.InferenceSession(out)
    rules = {"players": 6, "teams": True, "moon": "choose", "pass_count": "dealer"}
    policy = load_policy("champion_any_rules", "omnibus", **rules)
    for batch, actions in turns(policy, 4, steps=150):
        assert (
            session.run(None, onnx_inputs(*batch[:2], session, **rules))[0].tolist()
            == actions.tolist()
        )


def test_a_packed_run_has_its_closing_score_and_an_earlier_checkpoint_has_none(tmp_path):
    final = {"monitor.final_opponents": ["shooter"], "monitor.final_deals": 6}
    train(tiny(final), run := tmp_path / "run")
    for source, out in ((run, "last"), (snapshots(run)[0], "first")):
        assert main(["pack", str(source), str(tmp_path / out)]) == 0
    assert described(tmp_path / "last").results == json.loads((run / "results.json").read_text())
    assert described(tmp_path / "last").results["shooter"]["deals"] == 6
    assert described(tmp_path / "first").results == {}


def test_a_class_that_a_script_defined_is_not_packed(finished_run, tmp_path, capsys):
    own = Path(shutil.copytree(open_checkpoint(str(finished_run)).folder, tmp_path / "own"))
    edit(own, lambda description: description["config"]["network"].update(module="__main__:Net"))
    assert main(["pack", str(own), str(tmp_path / "packed")]) == 2
    assert "Move the class to a module" in capsys.readouterr().err
    assert not (tmp_path / "packed").exists()
