"""AgileRL's PPO on the native vector environment, against three heuristic seats.

pip install agilerl==2.58.0 peft
python examples/agilerl_ppo.py --seconds 30
"""

import argparse
import time
from typing import Any

import gymnasium
import numpy as np
import torch
from agilerl.algorithms import PPO
from agilerl.rollouts import collect_rollouts

import hearts_env

SETTINGS: dict[str, Any] = {"deals": 1, "dense": True, "opponents": "heuristic"}
GAE_LAMBDA = 0.9
ENVS = 256
STEPS_PER_UPDATE = 8192


class Greedy:
    """The agent as a policy for hearts_env."""

    def __init__(self, agent: PPO) -> None:
        self.actor = agent.actor

    @torch.no_grad()
    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        logits = self.actor.head_net.wrapped(
            self.actor.extract_features(torch.tensor(observations))
        )
        return np.where(masks, logits.numpy(), -np.inf).argmax(-1)


def build(seed: int) -> tuple[PPO, gymnasium.vector.VectorEnv]:
    torch.manual_seed(seed)
    np.random.seed(seed)
    # AgileRL takes the mask from info["action_mask"], so the observation can be flat.
    envs = gymnasium.make_vec(
        "hearts_env/Hearts-v0", ENVS, flat=True, autoreset_mode="same_step", **SETTINGS
    )
    envs.reset(seed=seed)
    layer = {"hidden_size": [128]}
    agent = PPO(
        envs.single_observation_space,
        envs.single_action_space,
        net_config={"encoder_config": layer, "head_config": layer.copy(), "latent_dim": 128},
        share_encoders=False,
        num_envs=ENVS,
        learn_step=STEPS_PER_UPDATE,
        batch_size=512,
        update_epochs=1,
        lr=1e-3,
        max_grad_norm=50,  # The default suits rewards near 1.
        gamma=1.0,
        gae_lambda=GAE_LAMBDA,
    )
    return agent, envs


def collect(agent: PPO, envs: gymnasium.vector.VectorEnv, resume: dict[str, Any]) -> dict[str, Any]:
    """Fill the agent's buffer. Pass the result back in to go on from where this stopped."""
    _, observations, done, scores, info = collect_rollouts(agent, envs, **resume)
    # AgileRL 2.58 stores "this step ended an episode" but reads "this step began one", which keeps
    # a deal's last reward from all earlier moves. Shift the flags and compute the returns again.
    rollout = agent.rollout_buffer
    rollout.buffer["dones"] = rollout.buffer["dones"].roll(1, dims=0)
    rollout.compute_returns_and_advantages(agent.get_action(observations)[3], done)
    return {"last_obs": observations, "last_done": done, "last_scores": scores, "last_info": info}


def train(seconds: float, seed: int) -> tuple[Greedy, int]:
    agent, envs = build(seed)
    deadline, steps = time.process_time() + seconds, 0
    resume: dict[str, Any] = {}
    while time.process_time() < deadline:
        resume = collect(agent, envs, resume)
        agent.learn()
        steps += STEPS_PER_UPDATE
    return Greedy(agent), steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=30, help="processor time to train for")
    parser.add_argument("--deals", type=int, default=1000, help="deals to evaluate on")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)

    policy, steps = train(options.seconds, options.seed)
    result = hearts_env.evaluate(policy, "random", deals=options.deals, seed=options.seed + 1)
    low, high = result["ci95"]
    print(f"{steps:,} steps; edge over random {result['edge']:+.2f} ({low:+.2f} to {high:+.2f})")


if __name__ == "__main__":
    main()
