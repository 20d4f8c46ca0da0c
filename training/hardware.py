"""Choosing the device and the number format."""

import contextlib
import dataclasses
import os
from collections.abc import Iterator

import torch

from hearts_env.errors import HeartsError


@dataclasses.dataclass(frozen=True)
class Hardware:
    device: torch.device
    bfloat16: bool

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)


def choose_hardware(device: str = "auto", precision: str = "auto") -> Hardware:
    if device == "cuda" and not torch.cuda.is_available():
        raise HeartsError("device is 'cuda', but torch finds no GPU. Use 'auto' or 'cpu'.")
    if device != "cpu" and torch.cuda.is_available():
        index = int(os.environ.get("LOCAL_RANK", 0)) % torch.cuda.device_count()
        chosen = torch.device("cuda", index)
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        # Emulated bfloat16 is far slower than float32. Asking the processor, rather than timing
        # both, makes the same choice in every run.
        abilities = torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}
        chosen = torch.device("cpu")
        native = torch.backends.mkldnn.is_available() and any(
            abilities.get(name) for name in ("bf16", "avx512_bf16", "amx_bf16")
        )
    return Hardware(chosen, native if precision == "auto" else precision == "bfloat16")


def store_by_columns(network: torch.nn.Module) -> None:
    """Lay out the weights so that float32 layers go to BLAS, which obeys `one_thread`.

    On Arm, weights in the usual order go to a library that starts threads whatever torch is told.
    """
    for weight in network.parameters():
        if weight.ndim == 2:
            weight.data = weight.data.T.contiguous().T


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """These networks are too small to gain from torch's threads, which also hang after a fork."""
    if (threads := torch.get_num_threads()) == 1:
        yield
        return
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
