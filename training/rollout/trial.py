"""Trying a user's module and reward on a little play, so that a misfit is named before any work."""

import copy
import itertools
import traceback

import torch
from torch import Tensor, nn

from hearts_env import HeartsError, Rules, load_policy
from hearts_env.arena.host import Arena
from hearts_env.arena.seating import seat_each
from hearts_env.cards import ACTION_NAMES
from hearts_env.engine.state import pack
from hearts_env.engine.step import DEAL_SCORED

from ..networks import recurrence
from ..networks.features import Features, movers_views
from ..networks.inputs import Reader, arguments
from ..networks.model import Outputs, as_outputs
from ..system.callbacks import OwnCodeError
from ..system.device import Hardware
from ..system.structs import CPU, StructTensor
from .episodes import fresh_tables, margins
from .shaping import RewardShaping

_DECISIONS, _DEALS = 3, 200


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
    remembers = recurrence.is_recurrent(trial)
    call += ", state" * remembers
    wanted = (
        f"forward({call}) must return a float tensor with a logit for each {each}, alone or as "
        f"'logits' in a dict, which for {given} has the shape {shape}"
    )
    try:
        with hardware.policy_autocast(), torch.set_grad_enabled(learning):
            if remembers:
                state = recurrence.initial_state(trial, _DECISIONS, hardware.device)
                result = recurrence.forward(trial, inputs, state)[0]
            else:
                result = trial(*arguments(inputs))
    except Exception as raised:
        if remembers and not isinstance(raised, OwnCodeError):
            raise
        error = raised.__cause__ if remembers and raised.__cause__ else raised
        place = traceback.extract_tb(error.__traceback__)
        own = [
            frame
            for frame in place
            if frame.name == "forward" and frame.filename != recurrence.__file__
        ][:1]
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


def check_reward(shaping: RewardShaping, rules: Rules) -> None:
    """Refuse a reward that tells apart two cards which the features can offer as one candidate."""
    rules = rules.replace(deals=1)
    ends = fresh_tables(_DEALS, packed := pack(rules), CPU)
    seating = seat_each([load_policy("random", rules, 0)] * rules.players)
    Arena(ends.numpy(), packed, seating, stops=DEAL_SCORED).play()
    usual = margins(ends, packed)

    def paid_if_swapped(one: int, other: int) -> Tensor:
        swapped = StructTensor(ends.words.clone(), ends.dtype)
        sets = swapped.array("public", "taken")
        sets ^= ((sets >> one ^ sets >> other) & 1) * (1 << one | 1 << other)
        return shaping.reward(swapped, usual)

    paid = paid_if_swapped(0, 0)
    if not torch.equal(paid, paid_if_swapped(0, 0)):  # It draws or counts, so nothing can be told.
        return
    alike = sorted((card // 13, rules.points[card], card) for card in rules.deck)
    for (*kind, one), (*other_kind, other) in itertools.pairwise(alike):
        if kind == other_kind and not torch.allclose(paid, paid_if_swapped(one, other), atol=1e-4):
            raise HeartsError(
                f"hooks.reward pays differently for {ACTION_NAMES[one]} and {ACTION_NAMES[other]}, "
                "but the rules give them equal points, so the features would often offer only the "
                "higher. Give them different rules.points, even roughly, or train a module of "
                "your own with another network.observation."
            )


def _check_tensor(given: object, shape: list[int], wanted: str) -> None:
    if not isinstance(given, Tensor):
        raise HeartsError(f"{wanted}, not a {type(given).__name__}.")
    if not given.is_floating_point() or list(given.shape) != shape:
        raise HeartsError(f"{wanted}, not {given.dtype} of shape {list(given.shape)}.")
    if given.isnan().any():
        raise HeartsError(f"{wanted}, not one that holds NaN.")
