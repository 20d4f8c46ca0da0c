import itertools
import re
import types

import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("pyarrow")


def test_three_hundred_steps_bring_the_clone_near_the_heuristic(monkeypatch, capsys):
    from examples import clone_champion as example

    clock = types.SimpleNamespace(process_time=itertools.count().__next__)
    monkeypatch.setattr(example, "time", clock)
    arguments = ["--seconds", "300", "--teacher-deals", "1000", "--deals", "300"]
    monkeypatch.setattr("sys.argv", ["clone_champion", *arguments])
    threads = torch.get_num_threads()
    try:
        example.main()
    finally:
        torch.set_num_threads(threads)
    agreement, edge = re.search(r"(\S+)%.*\n.*heuristic (\S+)", capsys.readouterr().out).groups()
    assert float(agreement) > 55 and float(edge) > -3  # Random play is at -9.
