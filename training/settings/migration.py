"""Settings of an earlier format, wherever they come from: a run, a user's file or an override."""

from typing import Any

CONFIG_FORMAT = 2

Key = tuple[str, ...]

_SHARED = """deals_per_update rules_per_update minibatches learning_rate decay_from weight_decay
    gae_lambda max_gradient_norm policy_share critic_share critic_first"""
_MOVED_IN_FORMAT_2: dict[Key, Key] = {
    **{("ppo", name): ("training", name) for name in _SHARED.split()},
    ("lookahead",): ("counterfactual",),
    ("lookahead", "comparisons"): ("counterfactual", "alternatives"),
    ("lookahead", "depth"): ("counterfactual", "depth"),
    ("lookahead", "reach"): ("counterfactual", "reach"),
}


def migrated(key: Key, value: Any) -> tuple[Key, Any]:
    """One setting in today's format. No key has had two meanings, so its own need not be known."""
    if key == ("format",) and value == 1:
        return key, CONFIG_FORMAT
    return _MOVED_IN_FORMAT_2.get(key, key), value
