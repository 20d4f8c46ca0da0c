import importlib.util

import pytest
import torch

from hearts_env import HeartsError
from hearts_training.device import choose_hardware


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
