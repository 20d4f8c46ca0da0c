"""The entry point by which `load_policy` plays a checkpoint of a user's own torch module."""

from hearts_env import HeartsError, Policy, Rules
from hearts_env.errors import shown
from hearts_env.nn.catalogue import find_checkpoint
from hearts_env.nn.layers import BUILT_IN_MODULE


def find_policy(name: str, rules: Rules, seed: int | None) -> Policy | None:
    """None for any other name. It runs in float32 on the CPU, so it plays alike everywhere."""
    checkpoint = find_checkpoint(name, rules)
    if checkpoint is None or checkpoint.module == BUILT_IN_MODULE:
        return None
    try:
        from .networks.model import load_networks
        from .rollout.policy import module_policy
        from .system.device import one_thread
    except ModuleNotFoundError as error:
        raise HeartsError(
            f"{shown(name)} is a torch module of its author's own, and needs {error.name}. "
            "Install hearts-env with its train extra."
        ) from None
    with one_thread():
        networks = load_networks(checkpoint)
    to_win = checkpoint.objective == "win"
    return module_policy(
        networks.policy, rules, seed, scores_shown=to_win, **networks.reader._asdict()
    )
