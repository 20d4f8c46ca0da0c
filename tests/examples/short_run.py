"""Running an example briefly, by a count of updates in place of time."""

import itertools
import re
import types

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook

SMALL_RUN = {
    "workers": 1,
    "device": "cpu",
    "network.critic": [8],
    "network.belief": [4],
    "network.table": [8],
    "network.card": [8],
    "training.deals_per_update": 16,
    "training.minibatches": 1,
    "monitor.deals": 4,
    "monitor.final_deals": 4,
}
"""Overrides for the examples that call `train`."""


def run_briefly(monkeypatch, capsys, example, clock_readings=2):
    """The steps and the edge's lower bound that an example prints. It must take optimiser steps."""
    clock = types.SimpleNamespace(process_time=itertools.count().__next__)
    monkeypatch.setattr(example, "time", clock)
    if "opponents" in example.SETTINGS:  # The one-seat environments would let it forfeit.
        monkeypatch.setitem(example.SETTINGS, "illegal", "raise")
    arguments = ["--seconds", str(clock_readings), "--deals", "100"]
    monkeypatch.setattr("sys.argv", [example.__name__, *arguments])
    updates, threads = [], torch.get_num_threads()
    hook = register_optimizer_step_post_hook(lambda *_: updates.append(1))
    try:
        example.main()
    finally:
        hook.remove()
        torch.set_num_threads(threads)
    assert updates
    last_line = capsys.readouterr().out.splitlines()[-1]
    steps, low = re.fullmatch(
        r"(\S+) steps; edge over heuristic \S+ \((\S+) to \S+\)", last_line
    ).groups()
    return int(steps.replace(",", "")), float(low)
