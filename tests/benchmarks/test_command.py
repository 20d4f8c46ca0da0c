import itertools

import pytest

pytest.importorskip("pyspiel")
pytest.importorskip("shimmy")

import gymnasium
import numpy as np

from benchmarks import loops, report
from benchmarks.__main__ import main
from benchmarks.timing import Figure, Stopwatch


def test_a_rate_is_units_over_time():
    assert Stopwatch(9).rate(lambda: 5, clock=itertools.count(step=2).__next__) == 2.5


def test_a_row_gives_the_ratio_to_the_peer():
    figure = Figure("a", 31_234, "x/s", Figure("b", 10_000, "x/s"))
    assert report.row(figure) == "| a | 31,200 x/s | 3.12 x b |"


@pytest.mark.parametrize("actions", [52, 54, 58])
def test_the_compiled_chooser_draws_every_legal_action_and_no_other(actions):
    masks = (np.random.default_rng(0).random((20, actions)) < 0.2).astype(np.int8)
    choose, drawn = loops.random_chooser(20), np.zeros_like(masks)
    for _ in range(300):
        drawn[np.arange(20), choose(masks)] = 1
    np.testing.assert_array_equal(drawn, masks)


def test_steps_spent_on_a_reset_are_not_counted():
    envs = gymnasium.make_vec("hearts_env/Hearts-v0", 2, deals=1, pass_cycle=[0], illegal="raise")
    assert loops.vector_loop(envs)() == 2 * (64 - 64 // 14)


def test_writing_replaces_the_sections_table_and_nothing_else(tmp_path, capsys):
    page = tmp_path / "speed.md"
    page.write_text("Before\n<!-- games -->\n| stale |\n<!-- end -->\nAfter\n")
    assert main(["games", "--seconds", "0", "--write", str(page)]) == 0
    table = capsys.readouterr().out.partition("\n\n")[2]
    assert "Rendering `ansi`" in table
    assert page.read_text() == f"Before\n<!-- games -->\n{table}<!-- end -->\nAfter\n"


def test_a_page_without_the_sections_place_is_left_alone(tmp_path, capsys):
    page = tmp_path / "notes.md"
    page.write_text("Mine\n")
    assert main(["games", "--write", str(page)]) == 2
    assert "<!-- games -->" in capsys.readouterr().err
    assert page.read_text() == "Mine\n"
