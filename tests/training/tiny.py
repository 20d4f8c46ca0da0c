"""Runs that take a moment."""

import os
import subprocess
import sys
import time

import numpy as np
import tomli_w
import torch

from hearts_env.nn.catalogue import open_checkpoint, snapshots
from hearts_training.config import parse_config
from hearts_training.networks.model import Networks
from hearts_training.system.checkpoint import read_description, read_tensors
from hearts_training.system.distributed import ProcessGroup
from hearts_training.update import Learner

TINY = {
    "deals": 64,
    "workers": 1,
    "device": "cpu",
    "network": {"table": [12], "card": [12, 8], "critic": [8], "belief": [4]},
    "training": {"deals_per_update": 16, "minibatches": 2},
    "monitor": {"opponents": ["random"], "deals": 4, "final_opponents": [], "keep": 2},
}
# Every kind of state that a run has to carry over a stop.
EVERYTHING = {
    "objective": "win",
    "opponents.league": 1,
    "opponents.named.heuristic": 0.5,
    "opponents.snapshot_every": 2,
    "opponents.league_size": 2,
    "monitor.every_seconds": 0.01,
}
COUNTERFACTUAL = {
    "network.critic": [8, 4],
    "network.critic_suit": 4,
    "training.critic_first": 0.1,
    "counterfactual.alternatives": 20,
}


def tiny(settings=None, **top_level):
    return parse_config(TINY, (settings or {}) | top_level)


def config_file(folder, config):
    path = folder / "given.toml"
    path.write_text(tomli_w.dumps(config.to_dict()))
    return str(path)


def new_learner(config, networks=None, group=None):
    networks = networks or Networks(config.network, config.game_rules)
    return Learner(config, networks, group or ProcessGroup())


def played(learner, seed=0):
    """An update's episodes and rollout."""
    torch.manual_seed(seed)
    episodes = next(learner.source.draw(np.random.default_rng(seed)))
    return episodes, learner.algorithm.collect(episodes)


def described(run):
    return read_description(open_checkpoint(os.fspath(run)))


def weights_of(run):
    return read_tensors(open_checkpoint(os.fspath(run)))


def same_weights(run, other):
    first, second = weights_of(run), weights_of(other)
    return all(torch.equal(first[name], second[name]) for name in first)


def start(*arguments, module="hearts_training", **keywords):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **keywords)


def wait_for_checkpoint(run, process):
    deadline = time.monotonic() + 300
    while not snapshots(run):
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.02)
