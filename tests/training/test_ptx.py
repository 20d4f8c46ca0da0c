"""Every row kernel compiles for a GPU. This needs the cuda extra, but no GPU."""

import inspect
import sys
import types

import numba
import pytest

from hearts_training.system import structs
from tests.training import own_hooks
from tests.training.remembering import OnFeatures
from tests.training.test_any_network import raw
from tests.training.tiny import COUNTERFACTUAL, new_learner, tiny

pytest.importorskip("numba_cuda", reason="needs the cuda extra")

H100 = (9, 0)
USING_EVERY_KERNEL = [
    COUNTERFACTUAL | {"objective": "win", "hooks.trick_reward": own_hooks.paid_for_points},
    {"distillation.teachers.champion_fast": 1},
    raw("cards"),
    raw("tokens"),
    {"network.module": OnFeatures, "rules.deals": 2},
    raw("vector"),
]


def is_row_kernel(value):
    function = getattr(value, "py_func", None)
    return function and list(inspect.signature(function).parameters)[:2] == ["first", "stop"]


def test_every_row_kernel_compiles_to_ptx(monkeypatch):
    from numba import cuda

    modules = [module for name, module in sys.modules.items() if name.startswith("hearts_training")]
    launched, launch = set(), structs.launch

    def note(kernel, *arguments):
        launched.add((kernel, numba.typeof(tuple(map(structs._for_cpu, arguments)))))
        launch(kernel, *arguments)

    for module in modules:
        if getattr(module, "launch", None) is launch:
            monkeypatch.setattr(module, "launch", note)
    for settings in USING_EVERY_KERNEL:
        learner = new_learner(tiny(settings))
        for number in (1, 2):
            learner.update(number, 0.5)
    defined = {
        value for module in modules for value in vars(module).values() if is_row_kernel(value)
    }
    assert {kernel for kernel, _ in launched} == defined

    device = types.SimpleNamespace(compute_capability=H100)
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: device)
    for kernel, arguments in launched:
        function = structs.gpu_kernel(kernel).py_func
        ptx, _ = cuda.compile_ptx(function, (numba.int64, arguments), cc=H100)
        assert ".entry" in ptx
