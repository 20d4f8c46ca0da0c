import importlib.util
import os
import subprocess
import sys
import types

import pytest
import torch

from hearts_env import HeartsError
from hearts_training import parts
from hearts_training.system.device import choose_hardware


@pytest.fixture
def gpu_without_numba_cuda(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)


def test_auto_says_why_it_leaves_a_gpu_idle(gpu_without_numba_cuda, caplog):
    assert choose_hardware("auto").device.type == "cpu"
    assert "cuda extra" in caplog.text


def test_asking_for_the_gpu_names_what_is_missing(gpu_without_numba_cuda):
    with pytest.raises(HeartsError, match="numba-cuda"):
        choose_hardware("cuda")


@pytest.mark.skipif(
    not os.path.isdir("/proc/self/task"), reason="counts threads as Linux shows them"
)
def test_no_layer_starts_a_thread_under_one_thread_and_torchs_own_return():
    program = """
import os, torch
from hearts_training.system.device import one_thread
def started():
    before = len(os.listdir("/proc/self/task"))
    for kind in (torch.float32, torch.bfloat16):
        square = torch.ones(256, 256, dtype=kind)
        torch.nn.functional.linear(square, square, square[0])
    return len(os.listdir("/proc/self/task")) - before
torch.set_num_threads(2)
with one_thread():
    assert not started()
assert started()
"""
    subprocess.run(
        [sys.executable, "-c", program], env=os.environ | {"OMP_NUM_THREADS": "2"}, check=True
    )


def test_the_parts_leave_the_current_gpu_as_it_is(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "set_device", lambda device: pytest.fail("It switched."))
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: True)
    monkeypatch.setattr(parts, "check_module", lambda *given: None)
    module, second = torch.nn.Module(), torch.device("cuda", 1)
    module.parameters = lambda: iter([types.SimpleNamespace(device=second)])
    assert parts.as_policy(module).hardware.device == second
