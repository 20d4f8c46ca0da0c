"""sb3-contrib's MaskablePPO from nothing: a plain network on the raw vector, with no features.

pip install sb3-contrib
python examples/sb3_raw_vector.py --seconds 30
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO

import hearts_env
from hearts_env.envs.sb3 import HeartsVecEnv

SETTINGS: dict[str, Any] = {"deals": 1, "dense": True, "opponents": "heuristic"}
GAE_LAMBDA = 0.7
LEARNING_RATE = 2e-3


class Greedy:
    """The model as a policy for hearts_env."""

    def __init__(self, model: MaskablePPO) -> None:
        self.model = model

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return self.model.predict(observations, action_masks=masks, deterministic=True)[0]


def build(seed: int) -> MaskablePPO:
    return MaskablePPO(
        "MlpPolicy",
        HeartsVecEnv(256, **SETTINGS),
        n_steps=32,
        batch_size=512,
        n_epochs=1,  # Fresh deals cost less than a second pass over old ones.
        gamma=1.0,
        gae_lambda=GAE_LAMBDA,
        ent_coef=0.01,
        max_grad_norm=50,  # The default suits rewards near 1.
        policy_kwargs={"net_arch": [128, 128], "activation_fn": torch.nn.ReLU},
        seed=seed,
    )


def train(seconds: float, seed: int, watch: Callable = lambda _: None) -> tuple[Greedy, int]:
    model, deadline = build(seed), time.process_time() + seconds

    def goes_on(*unused: Any) -> bool:
        watch(Greedy(model))
        return time.process_time() < deadline

    # SB3's own schedules count steps, and this budget is in seconds.
    model.lr_schedule = lambda _: LEARNING_RATE * max(0, deadline - time.process_time()) / seconds
    model.learn(10**12, callback=goes_on)
    return Greedy(model), model.num_timesteps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=30, help="processor time to train for")
    parser.add_argument("--deals", type=int, default=1000, help="deals to evaluate on")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)

    policy, steps = train(options.seconds, options.seed)
    result = hearts_env.evaluate(policy, "heuristic", deals=options.deals, seed=options.seed + 1)
    low, high = result["ci95"]
    print(f"{steps:,} steps; edge over heuristic {result['edge']:+.2f} ({low:+.2f} to {high:+.2f})")


if __name__ == "__main__":
    main()
