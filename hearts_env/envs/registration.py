"""The names by which Gymnasium and PettingZoo make the environments."""

import gymnasium
import pettingzoo


def register_environments() -> None:
    """Entry points are given as text, so that Numba is not imported until one is made."""
    gymnasium.register(
        "hearts_env/Hearts-v0",
        entry_point="hearts_env.envs.single:HeartsGymEnv",
        vector_entry_point="hearts_env.envs.vector:HeartsVectorEnv",
        # The environment makes these checks itself, and wrappers would hide `action_masks`.
        order_enforce=False,
        disable_env_checker=True,
    )
    if hasattr(pettingzoo, "register"):  # PettingZoo 1.26 has no registry.
        name = "hearts_env/hearts-v0"
        pettingzoo.register("aec", name, "hearts_env.envs.aec:HeartsEnv")
        pettingzoo.register("parallel", name, "hearts_env.envs.parallel:HeartsParallelEnv")
