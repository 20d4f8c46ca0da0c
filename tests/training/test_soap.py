import concurrent.futures
import threading

import pytest
import torch
from torch import nn

from hearts_training.system.distributed import ProcessGroup
from hearts_training.system.soap import Soap


def problem():
    """A badly conditioned regression, with a scalar and a vector beside its matrix."""
    random = torch.Generator().manual_seed(0)
    inputs = torch.randn(516, 16, generator=random) @ (torch.eye(16) * 0.1 + torch.ones(16, 16))
    shapes = {"matrix": (16, 12), "bias": (12,), "shift": ()}
    network = nn.ParameterDict({name: torch.zeros(shape) for name, shape in shapes.items()})
    return network, inputs, inputs @ torch.randn(16, 12, generator=random)


def error(network, inputs, targets):
    return (
        (inputs @ network["matrix"] + network["bias"] + network["shift"] - targets).square().mean()
    )


class ThreadGroup(ProcessGroup):
    def __init__(self, rank, parts, barrier):
        self.rank, self.size, self.parts, self.barrier = rank, len(parts), parts, barrier

    def add_up(self, tensor):
        self.parts[self.rank] = tensor
        self.barrier.wait(60)
        total = sum(self.parts)
        self.barrier.wait(60)
        return tensor.copy_(total)


def trained(ranks, steps, start=None):
    """The weights and the optimiser's state, as the last rank has them."""
    parts, barrier = [None] * ranks, threading.Barrier(ranks)

    def train(rank):
        network, inputs, targets = problem()
        optimizer = Soap(
            nn.ModuleDict({"net": network}),
            [["net"]],
            ThreadGroup(rank, parts, barrier),
            torch.float32,
        )
        if start:
            network.load_state_dict(start[0])
            optimizer.restore(start[1])
        for _ in range(steps):
            loss = error(network, inputs[rank::ranks], targets[rank::ranks])
            optimizer.minimise({"net": [loss]}, 0.01, 0.05, 1)
        return network.state_dict(), optimizer.gather()

    with concurrent.futures.ThreadPoolExecutor(ranks) as pool:
        return list(pool.map(train, range(ranks)))[-1]


def test_soap_solves_a_badly_conditioned_regression():
    network, *data = problem()
    optimizer = Soap(nn.ModuleDict({"net": network}), [["net"]], ProcessGroup(), torch.float32)
    for step in range(400):
        optimizer.minimise({"net": [error(network, *data)]}, 0.1 * (1 - step / 400), 0, 1e9)
    assert error(network, *data) < 1e-3


@pytest.mark.parametrize("ranks", [2, 3, 43])
def test_any_number_of_ranks_takes_up_a_state_and_makes_the_steps_of_one(ranks):
    start = trained(1, 21)
    (weights, state), (wanted, wanted_state) = (trained(n, 3, start) for n in (ranks, 1))
    assert not weights["matrix"].allclose(start[0]["matrix"], atol=0.01)
    torch.testing.assert_close(weights, wanted, atol=1e-3, rtol=0)
    torch.testing.assert_close(state, wanted_state, atol=1e-4, rtol=0)


def test_a_new_basis_keeps_the_momentum_and_diagonalises_the_covariance():
    def momentum(state):
        rows, columns = state["net.matrix.row_basis"], state["net.matrix.column_basis"]
        return rows @ state["net.matrix.rotated_momentum"] @ columns.T

    start = trained(2, 19)
    (_, before), (_, after) = start, trained(3, 1, start)
    network, *data = problem()
    network.load_state_dict(start[0])
    error(network, *data).backward()
    nn.utils.clip_grad_norm_(network.parameters(), 1)
    torch.testing.assert_close(momentum(after), momentum(before).lerp(network["matrix"].grad, 0.1))
    for side in ("row", "column"):
        basis = after[f"net.matrix.{side}_basis"]
        rotated = basis.T @ after[f"net.matrix.{side}s"] @ basis
        torch.testing.assert_close(rotated, rotated.diag().diag())

    stored = {key.replace("rotated_", ""): tensor for key, tensor in before.items()}
    stored["net.matrix.momentum"] = momentum(before)  # As releases before 0.3 kept it.
    torch.testing.assert_close(trained(1, 0, (start[0], stored))[1], before)
