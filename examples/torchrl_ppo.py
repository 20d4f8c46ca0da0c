"""TorchRL's PPO on the native vector environment, against three heuristic seats.

pip install torchrl
python examples/torchrl_ppo.py --seconds 30
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper
from torchrl.modules import ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import hearts_env
from hearts_training import CardNetwork

SETTINGS: dict[str, Any] = {"deals": 1, "dense": True, "opponents": "heuristic"}
GAE_LAMBDA = 0.7
LEARNING_RATE = 3e-3
ENVS = 256
STEPS_PER_UPDATE = 8192


class Critic(torch.nn.Module):
    def __init__(self, network: CardNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return self.network.value(rows.flatten(0, -2)).reshape(*rows.shape[:-1], 1)


def build(seed: int) -> tuple[CardNetwork, Collector, GAE, ClipPPOLoss]:
    torch.manual_seed(seed)
    # TorchRL resets finished tables itself.
    settings = SETTINGS | {"observation": "cards", "flat": True, "autoreset_mode": "disabled"}
    envs = gymnasium.make_vec("hearts_env/Hearts-v0", ENVS, **settings)
    env = GymWrapper(envs, categorical_action_encoding=True)
    env.set_seed(seed)
    network = CardNetwork(envs.rules)
    actor = ProbabilisticActor(
        TensorDictModule(network, ["observation"], ["logits", "value"]),
        in_keys=["logits"],
        distribution_class=torch.distributions.Categorical,  # The logits are already masked.
        return_log_prob=True,
    )
    critic = ValueOperator(Critic(network), in_keys=["observation"])
    collector = Collector(
        env, actor, frames_per_batch=STEPS_PER_UPDATE, auto_register_policy_transforms=False
    )
    advantage = GAE(gamma=1.0, lmbda=GAE_LAMBDA, value_network=critic, deactivate_vmap=True)
    weights = {"entropy_coeff": 0.04, "critic_coeff": 0.02, "loss_critic_type": "l2"}
    ppo = ClipPPOLoss(actor, critic, normalize_advantage=True, functional=False, **weights)
    return network, collector, advantage, ppo


def train(seconds: float, seed: int, watch: Callable = lambda _: None) -> tuple[CardNetwork, int]:
    network, collector, advantage, ppo = build(seed)
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    deadline, steps = time.process_time() + seconds, 0
    for rollout in collector:
        if (left := deadline - time.process_time()) <= 0:
            break
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * left / seconds
        with torch.no_grad():
            rows = advantage(rollout).exclude("next").reshape(-1)
        for chosen in torch.randperm(len(rows)).split(512):
            losses = ppo(rows[chosen])
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimizer.step()
        collector.update_policy_weights_()
        steps += len(rows)
        watch(network)
    collector.shutdown()
    return network, steps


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
