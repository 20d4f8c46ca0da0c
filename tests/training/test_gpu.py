"""The GPU runs the same kernels as the CPU. These tests are skipped without one."""

import numpy as np
import pytest
import torch

from hearts_env.engine.state import pack
from hearts_env.evaluation import evaluate
from hearts_training.algorithms.counterfactual import stakes
from hearts_training.networks.features import (
    belief_features,
    critic_features,
    featurize,
    movers_views,
    suit_features,
)
from hearts_training.networks.inputs import Reader
from hearts_training.rollout.episodes import LEARNER, fresh_tables, margins
from hearts_training.rollout.equity import deal_results, match_equity, start_mid_match
from hearts_training.rollout.sampling import best_actions, sample
from hearts_training.rollout.selfplay import advance
from hearts_training.rollout.targets import belief_labels, lambda_returns
from hearts_training.system.device import choose_hardware
from hearts_training.system.structs import CPU, StructTensor
from hearts_training.trainer import resume, train
from tests.support import random_rules
from tests.training.tiny import COUNTERFACTUAL, EVERYTHING, described, tiny

GPU = choose_hardware().device
pytestmark = pytest.mark.skipif(GPU.type != "cuda", reason="needs a GPU and the cuda extra")


def everything_computed(start, rules, device):
    """Play the tables out by seeded scores, and yield each kernel's results on the way."""
    packed, random = pack(rules), np.random.default_rng(0)
    states = StructTensor.of(start.copy(), device)
    results = random.integers(20, size=(50, rules.players))
    start_mid_match(states, packed, results)
    actions, movers = (torch.full((len(states),), -1, device=device) for _ in range(2))
    players = torch.full((len(states), rules.players), LEARNER, device=device)
    tables, values = [], []
    while advance(states, packed, players, actions, movers):
        rows = (movers == LEARNER).nonzero().squeeze(1)
        views, shown = movers_views(states[rows], packed), rows % 2 == 0
        features = featurize(views, packed, shown)
        scores = torch.from_numpy(random.standard_normal(len(features.owner), "f")).to(device)
        noise = torch.from_numpy(random.integers(2**63, size=len(rows))).to(device)
        actions[rows] = best_actions(features, scores)
        tables.append(rows)
        values.append(margins(states[rows], packed))
        yield from (*features, *sample(features, scores, noise), belief_features(views, packed))
        yield from (
            critic_features(states[rows], packed, shown),
            belief_labels(states[rows], packed),
        )
        for form in ("cards", "vector", "tokens"):
            yield from Reader(form).read(views, packed, shown)
        yield from (*suit_features(states[rows], packed, shown), stakes(states[rows], packed))
    yield from (states.words, torch.from_numpy(deal_results(states, packed)))
    yield from match_equity(states, packed, results, 64)
    yield lambda_returns(torch.cat(tables), torch.cat(values), margins(states, packed), 0.5)


@pytest.mark.parametrize("seed", range(8))
def test_kernels_give_the_same_results_on_both_devices(seed):
    torch.manual_seed(seed)
    rules = random_rules(seed, deals=None)
    start = fresh_tables(200, pack(rules), GPU).numpy()
    on_both = (everything_computed(start, rules, device) for device in (CPU, GPU))
    for on_cpu, on_gpu in zip(*on_both, strict=True):
        torch.testing.assert_close(on_gpu.cpu(), on_cpu)


@pytest.mark.parametrize("method", [{}, COUNTERFACTUAL], ids=["ppo", "counterfactual"])
def test_training_on_the_gpu_learns_to_beat_random_play(method, tmp_path):
    settings = method | {"training.deals_per_update": 128, "training.minibatches": 6}
    train(tiny(settings, deals=3072, device="cuda"), tmp_path)
    assert torch.cuda.get_device_name() in described(tmp_path).hardware
    assert evaluate(tmp_path, "random", deals=100, seats=1)["ci95"][0] > 4


def test_a_run_with_opponents_and_matches_moves_between_devices(tmp_path):
    train(tiny(EVERYTHING, device="cuda"), tmp_path)
    for deals, device in ((96, "cpu"), (128, "cuda")):
        assert resume(tmp_path, {"deals": deals, "device": device}) == 0
        assert described(tmp_path).progress.deals == deals
