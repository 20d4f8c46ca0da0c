"""The networks: a policy that scores each candidate card, and a critic that sees every hand."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from hearts_env.errors import HeartsError, located, shown
from hearts_env.importing import import_object
from hearts_env.nn.features.v1_shared import MATCH_FEATURES
from hearts_env.nn.layers import input_sizes

from .checkpoint import Checkpoint
from .config import BUILT_IN_NETWORK, NetworkConfig
from .features import CARD_FEATURES, MAX_CANDIDATES, Features, critic_features, suit_features
from .rows import Records


def _layers(sizes: Sequence[int]) -> nn.Sequential:
    pairs = ((nn.Linear(*pair), nn.ReLU(inplace=True)) for pair in itertools.pairwise(sizes))
    return nn.Sequential(*itertools.chain.from_iterable(pairs))


def _ignore_scores(first_layer: nn.Module) -> None:
    """So that a network trained on single deals starts match play as good as it was."""
    nn.init.zeros_(first_layer.get_parameter("weight")[:, :MATCH_FEATURES])


class Head(nn.Linear):
    """An output layer, kept in float32, where it is both more exact and faster."""

    def forward(self, hidden: Tensor) -> Tensor:
        with torch.autocast(hidden.device.type, enabled=False):
            return super().forward(hidden.float())


class CardPolicy(nn.Module):
    """One small network scores every candidate; a larger one reads the table and steers it."""

    def __init__(
        self, table_size: int, card_size: int, table: Sequence[int], card: Sequence[int]
    ) -> None:
        super().__init__()
        self.table = _layers([table_size, *table])
        self.steering = nn.Linear(table[-1], 2 * card[0])
        self.card = nn.Linear(card_size, card[0])
        self.mixed = _layers(card)
        self.score = Head(card[-1], 1)
        _ignore_scores(self.table[0])
        with torch.no_grad():
            self.steering.bias[card[0] :] = 1

    def forward(self, table: Tensor, cards: Tensor, owner: Tensor) -> Tensor:
        """A logit [m] for each candidate. The arguments are those of `Features`."""
        shift, gate = self.steering(self.table(table)).index_select(0, owner).chunk(2, dim=1)
        mixed = torch.addcmul(shift, self.card(cards), gate).relu_()
        return self.score(self.mixed(mixed)).squeeze(1)


class Critic(nn.Module):
    """Predicts what the rest of the deal brings each seat, in the order of `seat_in_slot`."""

    def __init__(self, players: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.hidden = _layers([input_sizes(players).critic, *widths])
        self.values = Head(widths[-1], players)
        _ignore_scores(self.hidden[0])

    def forward(self, states: Records, packed: np.ndarray, scores_shown: Tensor) -> Tensor:
        return self.values(self.hidden(critic_features(states, packed, scores_shown)))


class Gated(nn.Linear):
    """Products of two sums, which learn "this and that" far sooner than plain ReLUs do."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, 2 * outputs)

    def forward(self, inputs: Tensor) -> Tensor:
        gate, value = super().forward(inputs).chunk(2, dim=-1)
        return gate.relu() * value


class SuitCritic(nn.Module):
    """A `Critic` that reads every suit with the same layer, and then thinks in residual blocks."""

    def __init__(self, players: int, suit_width: int, widths: Sequence[int]) -> None:
        super().__init__()
        (table_size, suit_size), (width, *blocks) = input_sizes(players)[-2:], widths
        self.table = nn.Linear(table_size, width)
        self.suit = Gated(suit_size, suit_width)
        self.suits = nn.Linear(4 * suit_width, width, bias=False)
        self.blocks = nn.ModuleList(
            nn.Sequential(Gated(width, inner), nn.Linear(inner, width)) for inner in blocks
        )
        self.values = Head(width, players)
        _ignore_scores(self.table)

    def forward(self, states: Records, packed: np.ndarray, scores_shown: Tensor) -> Tensor:
        table, suits = suit_features(states, packed, scores_shown)
        hidden = self.table(table) + self.suits(self.suit(suits).flatten(1))
        for block in self.blocks:
            hidden = hidden + block(hidden)
        return self.values(hidden)


class Belief(nn.Module):
    """Logits [n, players - 1, 52] for which other seat holds each card."""

    def __init__(self, players: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.hidden = _layers([input_sizes(players).belief, *widths])
        self.holders = nn.Linear(widths[-1], (players - 1) * 52)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.holders(self.hidden(inputs)).float().unflatten(1, (-1, 52))


class Networks(nn.Module):
    """All that a checkpoint holds. The three share no weights."""

    def __init__(self, network: NetworkConfig, players: int) -> None:
        super().__init__()
        self.policy = _build_policy(network, players)
        self.critic: nn.Module = (
            SuitCritic(players, network.critic_suit, network.critic)
            if network.critic_suit
            else Critic(players, network.critic)
        )
        self.belief = Belief(players, network.belief)


def load_networks(checkpoint: Checkpoint) -> Networks:
    with torch.random.fork_rng(devices=[]):  # Loading must not disturb a user's seeded program.
        networks = Networks(checkpoint.config.network, checkpoint.rules.players)
    weights = checkpoint.tensors()
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise checkpoint.damaged("some weights are not finite.")
    try:
        networks.load_state_dict(weights)
    except RuntimeError as error:
        raise checkpoint.damaged(f"its weights do not fit its config. {error}") from None
    return networks.eval()


def _build_policy(network: NetworkConfig, players: int) -> nn.Module:
    sizes = (input_sizes(players).table, CARD_FEATURES)
    if network.module == BUILT_IN_NETWORK:
        return CardPolicy(*sizes, network.table, network.card)
    with located("network.module"):
        module_class = import_object(network.module)
    if not (isinstance(module_class, type) and issubclass(module_class, nn.Module)):
        raise HeartsError(f"network.module: {shown(network.module)} is not an nn.Module class.")
    try:
        return module_class(*sizes, **network.options)
    except TypeError as error:
        raise HeartsError(f"network.options do not fit {network.module}: {error}") from None


def candidate_scores(policy: nn.Module, features: Features) -> Tensor:
    """The policy's float32 logit [m] for each candidate."""
    return policy(features.table, features.cards, features.owner).float().contiguous()


def log_probabilities(features: Features, scores: Tensor) -> Tensor:
    """The log-softmax [m] over each decision's candidates, for gradients to pass through."""
    owner, decisions = features.owner, len(features.starts)
    column = torch.arange(len(owner), device=owner.device) - features.starts[owner]
    places = owner * MAX_CANDIDATES + column
    padded = scores.new_full((decisions * MAX_CANDIDATES,), -torch.inf).scatter(0, places, scores)
    return padded.view(decisions, MAX_CANDIDATES).log_softmax(dim=1).flatten().gather(0, places)


def adopt_weights(network: nn.Module, weights: Mapping[str, Tensor]) -> None:
    """Load weights made for any player count: inputs for further seats start at zero."""
    with torch.no_grad():
        for name, tensor in network.state_dict().items():
            overlap = tuple(map(slice, map(min, tensor.shape, weights[name].shape)))
            tensor.zero_()
            tensor[overlap] = weights[name][overlap]
