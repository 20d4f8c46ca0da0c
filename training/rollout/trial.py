"""Trying a user's module on a few decisions, so that a misfit is named before any work."""

import copy
import traceback

import torch
from torch import Tensor, nn

from hearts_env import HeartsError, Rules
from hearts_env.engine.state import pack

from ..networks.features import Features, movers_views
from ..networks.inputs import Reader, arguments
from ..networks.model import Outputs, as_outputs
from ..system.device import Hardware
from .episodes import fresh_tables

_DECISIONS = 3


def check_module(
    policy: nn.Module, rules: Rules, hardware: Hardware, reader: Reader, learning: bool = False
) -> Outputs:
    """A copy is called as it will be to play or, with `learning`, to learn."""
    packed, trial = pack(rules), copy.deepcopy(policy).to(hardware.device).train(learning)
    with torch.random.fork_rng(devices=[]):
        views = movers_views(fresh_tables(_DECISIONS, packed, hardware.device), packed)
    inputs = reader.read(views, packed, views.words.new_zeros(_DECISIONS, dtype=torch.bool))
    if isinstance(inputs, Features):
        shape, given = [len(inputs.cards)], f"cards {list(inputs.cards.shape)}"
        call, each = "table, cards, owner", "candidate"
    else:
        shape = [_DECISIONS, rules.action_count]
        given = f"{reader.observation} {list(inputs.observation.shape)}"
        call, each = "observation", "action"
    wanted = (
        f"forward({call}) must return a float tensor with a logit for each {each}, alone or as "
        f"'logits' in a dict, which for {given} has the shape {shape}"
    )
    try:
        with hardware.policy_autocast(), torch.set_grad_enabled(learning):
            result = trial(*arguments(inputs))
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in place if frame.name == "forward"][:1]
        where = "".join(f" at {frame.filename}, line {frame.lineno}" for frame in own)
        raise HeartsError(f"{wanted}. It raised {error!r}{where}.") from error
    outputs = as_outputs(result)
    if "logits" not in outputs:
        raise HeartsError(f"{wanted}, not a dict of {list(outputs)}.")
    _check_tensor(outputs["logits"], shape, wanted)
    if "value" in outputs:
        wanted = f"its 'value' must be a float for each decision, here of shape {[_DECISIONS]}"
        _check_tensor(outputs["value"], [_DECISIONS], wanted)
    for key in {"logits", "value"} & outputs.keys():
        if learning and not outputs[key].requires_grad:
            raise HeartsError(f"its {key} must depend on parameters that can be trained.")
    return outputs


def _check_tensor(given: object, shape: list[int], wanted: str) -> None:
    if not isinstance(given, Tensor):
        raise HeartsError(f"{wanted}, not a {type(given).__name__}.")
    if not given.is_floating_point() or list(given.shape) != shape:
        raise HeartsError(f"{wanted}, not {given.dtype} of shape {list(given.shape)}.")
    if given.isnan().any():
        raise HeartsError(f"{wanted}, not one that holds NaN.")
