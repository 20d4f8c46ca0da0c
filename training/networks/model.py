"""The networks of `hearts_env.nn.layers` in torch, with the names that are stored."""

import contextlib
import dataclasses
import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from hearts_env import Rules
from hearts_env.engine.encoding.tokens import VOCABULARY_SIZE
from hearts_env.engine.encoding.vector import observation_size
from hearts_env.errors import HeartsError, located, shown
from hearts_env.nn.checkpoint import Checkpoint
from hearts_env.nn.features.v1_shared import MATCH_FEATURES
from hearts_env.nn.layers import BUILT_IN_MODULE, Architecture, Layers, input_sizes
from hearts_env.nn.network import under_prefix
from hearts_env.observations import TOKENS
from hearts_env.util.importing import import_object, require_trust

from ..config import Config, NetworkConfig
from ..system.callbacks import blaming
from ..system.checkpoint import read_tensors
from ..system.device import Hardware, choose_hardware
from ..system.structs import CPU, StructTensor
from .features import critic_features, suit_features
from .inputs import FEATURES, Inputs, Observed, Reader, arguments

Outputs = dict[str, Any]
"""What a policy module returns: "logits", and perhaps a "value" and heads of its author's own."""
_SIZES = {
    "features": "table_size, card_size",
    "vector": "observation_size, action_count",
    "tokens": "vocabulary_size, action_count",
}


def _relu_stack(layers: Layers, name: str) -> nn.Sequential:
    linears = (nn.Linear(*layer) for layer in under_prefix(name, layers).values())
    return nn.Sequential(*(part for linear in linears for part in (linear, nn.ReLU(inplace=True))))


def _ignore_scores(first_layer: nn.Module) -> None:
    """So that a network trained on single deals starts match play as good as it was."""
    nn.init.zeros_(first_layer.get_parameter("weight")[:, :MATCH_FEATURES])


class Head(nn.Linear):
    """An output layer, kept in float32, where it is both more exact and faster."""

    def forward(self, hidden: Tensor) -> Tensor:
        with torch.autocast(hidden.device.type, enabled=False):
            return super().forward(hidden.float())


class ReGLU(nn.Linear):
    """Products of two sums, which learn "this and that" far sooner than plain ReLUs do."""

    def forward(self, inputs: Tensor) -> Tensor:
        gate, value = super().forward(inputs).chunk(2, dim=-1)
        return gate.relu() * value


class CardPolicy(nn.Module):
    """One small network scores every candidate; a larger one reads the table and gives it FiLM."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture, layers = architecture, architecture.policy_layers()
        self.table = _relu_stack(layers, "table")
        self.steering = nn.Linear(*layers["steering"])
        self.card = nn.Linear(*layers["card"])
        self.mixed = _relu_stack(layers, "mixed")
        self.score = Head(*layers["score"])
        _ignore_scores(self.table[0])
        nn.init.ones_(self.steering.bias[self.card.out_features :])

    def forward(self, table: Tensor, cards: Tensor, owner: Tensor) -> Tensor:
        """A logit [m] for each candidate. The arguments are those of `Features`."""
        shift, gain = self.steering(self.table(table)).index_select(0, owner).chunk(2, dim=1)
        mixed = torch.addcmul(shift, self.card(cards), gain).relu_()
        return self.score(self.mixed(mixed)).squeeze(1)


class PlainCritic(nn.Module):
    """Predicts what the rest of the deal brings each seat, in the order of `seat_in_slot`."""

    def __init__(self, layers: Layers, any_rules: bool) -> None:
        super().__init__()
        self.any_rules = any_rules
        self.hidden = _relu_stack(layers, "hidden")
        self.values = Head(*layers["values"])
        _ignore_scores(self.hidden[0])

    def featurize(self, states: StructTensor, packed: np.ndarray, shown: Tensor) -> tuple[Tensor]:
        """The arguments of `forward`."""
        return (critic_features(states, packed, shown, self.any_rules),)

    def forward(self, features: Tensor) -> Tensor:
        return self.values(self.hidden(features))


class SuitCritic(nn.Module):
    """A critic that reads every suit with the same layer, and then thinks in residual blocks."""

    def __init__(self, layers: Layers, any_rules: bool) -> None:
        super().__init__()
        self.any_rules = any_rules
        self.table = nn.Linear(*layers["table"])
        self.suit = ReGLU(*layers["suit"])
        self.suits = nn.Linear(*layers["suits"])
        inner = list(under_prefix("blocks", layers).values())
        self.blocks = nn.ModuleList(
            nn.Sequential(ReGLU(*first), nn.Linear(*second))
            for first, second in zip(inner[::2], inner[1::2], strict=True)
        )
        self.values = Head(*layers["values"])
        _ignore_scores(self.table)

    def featurize(
        self, states: StructTensor, packed: np.ndarray, shown: Tensor
    ) -> tuple[Tensor, Tensor]:
        return suit_features(states, packed, shown, self.any_rules)

    def forward(self, table: Tensor, suits: Tensor) -> Tensor:
        hidden = self.table(table) + self.suits(self.suit(suits).flatten(1))
        for block in self.blocks:
            hidden = hidden + block(hidden)
        return self.values(hidden)


Critic = PlainCritic | SuitCritic


class Belief(nn.Module):
    """Logits [n, seats - 1, 52] for which other seat holds each card."""

    def __init__(self, layers: Layers) -> None:
        super().__init__()
        self.hidden = _relu_stack(layers, "hidden")
        self.holders = nn.Linear(*layers["holders"])

    def forward(self, features: Tensor) -> Tensor:
        return self.holders(self.hidden(features)).float().unflatten(1, (-1, 52))


class Networks(nn.Module):
    """All that a checkpoint holds. The three share no weights."""

    def __init__(self, network: NetworkConfig, rules: Rules) -> None:
        super().__init__()
        self.architecture = architecture = network.architecture(rules.players)
        self.reader = reader_of(network)
        built_in = network.module == BUILT_IN_MODULE
        self.policy = CardPolicy(architecture) if built_in else _own_policy(network, rules)
        self.critic = _critic(architecture)
        self.belief = Belief(architecture.belief_layers())


def as_outputs(result: Any) -> Outputs:
    return dict(result) if isinstance(result, Mapping) else {"logits": result}


def run_policy(policy: nn.Module, inputs: Inputs) -> tuple[Tensor, Outputs]:
    """The float32 logit [m] for each candidate, and all that the module returned."""
    with contextlib.nullcontext() if type(policy) is CardPolicy else blaming(type(policy).__name__):
        outputs = as_outputs(policy(*arguments(inputs)))
        logits = outputs["logits"]
        if isinstance(inputs, Observed):
            logits = logits[inputs.owner, inputs.action]
        if logits.shape != inputs.owner.shape:  # Kernels trust it.
            raise ValueError(f"logits of shape {list(outputs['logits'].shape)} do not fit")
    return logits.float().contiguous(), outputs


def policy_logits(policy: nn.Module, inputs: Inputs) -> Tensor:
    return run_policy(policy, inputs)[0]


def reader_of(network: NetworkConfig) -> Reader:
    return Reader(network.observation, network.any_rules)


def hardware_for(config: Config) -> Hardware:
    """On a CPU, attention and recurrent layers can be many times slower in bfloat16."""
    hardware = choose_hardware(config.device, config.precision)
    raw = config.precision == "auto" and config.network.observation != FEATURES
    return dataclasses.replace(hardware, float32_policy=raw and hardware.device == CPU)


def module_sizes(reader: Reader, rules: Rules) -> tuple[int, int]:
    """The first two arguments of a user's class."""
    if reader.observation == FEATURES:
        return input_sizes(rules.players, reader.any_rules)[:2]
    size = VOCABULARY_SIZE if reader.observation == TOKENS else observation_size(rules.players)
    return size, rules.action_count


def network_of(checkpoint: Checkpoint) -> NetworkConfig:
    """Its `[network]`, whatever the rest of its config says."""
    widths = dataclasses.asdict(checkpoint.architecture)
    del widths["players"]
    if not isinstance(
        options := checkpoint.description["config"]["network"].get("options", {}), dict
    ):
        raise checkpoint.damaged("network.options is not a table.")
    own = {"module": checkpoint.module, "observation": checkpoint.observation, "options": options}
    return NetworkConfig.model_validate(own | widths)


def load_networks(checkpoint: Checkpoint) -> Networks:
    if checkpoint.module != BUILT_IN_MODULE:
        require_trust(checkpoint.folder, f"import the module {shown(checkpoint.module, 300)}")
    with torch.random.fork_rng(devices=[]):  # Loading must not disturb a user's seeded program.
        networks = Networks(network_of(checkpoint), checkpoint.rules)
    _load_weights(networks, read_tensors(checkpoint), checkpoint)
    return networks.eval()


def load_critic(checkpoint: Checkpoint) -> Critic:
    """This imports nothing that the checkpoint names."""
    critic = _critic(checkpoint.architecture)
    _load_weights(critic, under_prefix("critic", read_tensors(checkpoint)), checkpoint)
    return critic


def adopt_weights(network: nn.Module, source: nn.Module) -> None:
    """Load weights made for any player count: inputs for further seats start at zero."""
    weights = source.state_dict()
    for name, tensor in network.state_dict().items():
        overlap = tuple(map(slice, map(min, tensor.shape, weights[name].shape)))
        tensor.zero_()
        tensor[overlap] = weights[name][overlap]


@torch.no_grad()
def adopt_belief(networks: Networks, source: Networks) -> None:
    """Its inputs move with the number of seats, so they are matched by name."""
    adopt_weights(networks.belief, source.belief)
    theirs = {name: at for at, name in enumerate(source.architecture.belief_names())}
    first, known = (each.belief.hidden[0].get_parameter("weight") for each in (networks, source))
    columns = [theirs.get(name, len(theirs)) for name in networks.architecture.belief_names()]
    first.copy_(nn.functional.pad(known, (0, 1))[:, columns])


def _load_weights(network: nn.Module, weights: Mapping[str, Tensor], source: Checkpoint) -> None:
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise source.damaged("some weights are not finite.")
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        raise source.damaged(f"its weights do not fit its config. {error}") from None


def _critic(architecture: Architecture) -> Critic:
    return (SuitCritic if architecture.critic_suit else PlainCritic)(
        architecture.critic_layers(), architecture.any_rules
    )


def _own_policy(network: NetworkConfig, rules: Rules) -> nn.Module:
    with located("network.module"):
        module_class = import_object(network.module)
    if not (isinstance(module_class, type) and issubclass(module_class, nn.Module)):
        raise HeartsError(f"network.module: {shown(network.module)} is not an nn.Module class.")
    try:
        inspect.signature(module_class.__init__).bind(None, 0, 0, **network.options)
    except TypeError as error:
        raise HeartsError(
            f"{network.module} cannot be built as Class({_SIZES[network.observation]}, "
            f"**network.options): {error}"
        ) from None
    with blaming(network.module):
        return module_class(*module_sizes(reader_of(network), rules), **network.options)
