"""The card game Hearts as a reinforcement-learning environment."""

import importlib
from typing import TYPE_CHECKING, Any

from hearts_env.cards import card_name, parse_card, parse_cards
from hearts_env.errors import HeartsError, IllegalActionError
from hearts_env.rules import Rules

if TYPE_CHECKING:
    from hearts_env.engine.observation import OBSERVATION_VERSION, observation_blocks
    from hearts_env.envs.aec import HeartsEnv
    from hearts_env.game import Game
    from hearts_env.policies.base import Policy
    from hearts_env.policies.loading import load_policy
    from hearts_env.tables import Batch, Tables

# These need Numba, which takes longer to import than `hearts --help` may take in all.
_LAZY = {
    "Batch": "tables",
    "Game": "game",
    "HeartsEnv": "envs.aec",
    "OBSERVATION_VERSION": "engine.observation",
    "Policy": "policies.base",
    "Tables": "tables",
    "load_policy": "policies.loading",
    "observation_blocks": "engine.observation",
}

__all__ = [
    "OBSERVATION_VERSION",
    "Batch",
    "Game",
    "HeartsEnv",
    "HeartsError",
    "IllegalActionError",
    "Policy",
    "Rules",
    "Tables",
    "card_name",
    "env",
    "load_policy",
    "observation_blocks",
    "parse_card",
    "parse_cards",
]


def env(*arguments: Any, **keywords: Any) -> "HeartsEnv":
    """The PettingZoo AEC environment; the arguments are those of `HeartsEnv`."""
    from hearts_env.envs.aec import HeartsEnv

    return HeartsEnv(*arguments, **keywords)


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'hearts_env' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"hearts_env.{_LAZY[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
