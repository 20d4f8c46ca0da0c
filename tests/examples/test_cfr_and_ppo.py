import re

import pytest

pytest.importorskip("pyspiel")
pytest.importorskip("torch")

from examples import cfr_and_ppo as example
from hearts_env.evaluation.exact import exploitability
from tests.small_games import deck_of


def test_both_learners_end_less_exploitable_than_random_play(tmp_path, capsys):
    rules = deck_of("2C 3C 2H JS QS KS")
    deck = f"removed={' '.join(rules.to_dict()['removed'])}"
    example.main(["--out", str(tmp_path), "--iterations", "4", "--deals", "16000", "--set", deck])
    printed = capsys.readouterr().out
    for learner in ("CFR", "PPO"):
        last = float(re.findall(rf"{learner}.*?NashConv ([\d.]+)", printed)[-1])
        assert last < exploitability("random", rules) / 2
    assert (tmp_path / "nash_conv.png").read_bytes().startswith(b"\x89PNG")
