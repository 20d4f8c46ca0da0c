"""Playing a batch of deals with the learner, and writing down its decisions."""

import dataclasses
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor

from hearts_env import HeartsError
from hearts_env.engine.batch import new_scratch
from hearts_env.engine.bits import bit, count, lowest, nth_lowest
from hearts_env.engine.chance import derive
from hearts_env.engine.jit import kernel
from hearts_env.engine.ranks import distinct_moves
from hearts_env.engine.state import NONE, OVER, PLAYING, STATE
from hearts_env.engine.step import apply_action
from hearts_env.engine.view import fill_view
from hearts_env.nn.forward import write_logits
from hearts_env.nn.matrix import local_array
from hearts_env.nn.network import policy_network
from hearts_env.rules import MAX_PASS

from ..networks.features import seats_of
from ..networks.inputs import Inputs
from ..networks.modules import CardPolicy
from ..system.structs import CPU, StructTensor, launch
from .episodes import LEARNER, Episodes
from .sampling import Draw, draw_one, sample
from .seats import Seats

MOST_COMPILED_WEIGHTS = 200_000
"""From about here a policy outgrows a core's cache, and torch's batches in bfloat16 catch up."""


@dataclasses.dataclass
class Rollout:
    """The learner's decisions, in the order made.

    Features are left out: making them again from the states is cheaper than storing them.
    """

    episodes: Episodes
    states: StructTensor
    table: Tensor
    """int64 [n]: the episode of each."""
    made: Draw
    alternative: Draw
    """Another move that each could have been, if `collect` was asked for them; else the same."""
    own_values: Tensor | None = None
    """float32 [n]: the module's "value", if it has one."""

    def __post_init__(self) -> None:
        self.packed, self.in_match = self.episodes.packed, self.episodes.in_match[self.table]
        self.rows = torch.arange(len(self.table), device=self.table.device)

    def __len__(self) -> int:
        return len(self.states)

    def features(self, rows: Tensor) -> Inputs:
        return self.episodes.features(self.states[rows], self.table[rows])


@torch.no_grad()
def collect(
    episodes: Episodes,
    sharpness: float = 1,
    draw_alternative: Callable[[Inputs, Tensor, Draw], Draw] | None = None,
    epsilon: float = 0,
) -> Rollout:
    """Play the episodes out, drawing the learner's moves from its logits times `sharpness`.

    A share `epsilon` of them is drawn evenly instead.
    """
    hardware, policies = episodes.hardware, episodes.seating.policies
    plain = len(policies) == 1 and not (draw_alternative or epsilon) and hardware.device == CPU
    small = sum(map(torch.numel, policies[LEARNER].parameters())) <= MOST_COMPILED_WEIGHTS
    if plain and small and type(policies[LEARNER]) is CardPolicy:
        return _collect_compiled(policies[LEARNER], episodes, sharpness)
    none, seats, values = episodes.match[:0], Seats(episodes), []
    turns = [(episodes.states.words[:0], none, *(none, none, none.float()) * 2)]
    with hardware.policy_autocast():
        for player, rows, noise, actions in _questions(episodes, seats):
            states = episodes.states[rows]
            if player != LEARNER:
                actions[rows] = seats.ask_frozen(player, states, rows, noise)
                continue
            features = episodes.features(states, rows)
            logits, outputs = seats.ask_learner(features, states, rows)
            draw = sample(features, logits * sharpness, noise, epsilon)
            other = draw_alternative(features, logits, draw) if draw_alternative else draw
            actions[rows] = draw.action
            turns.append((states.words, rows, *draw, *other))
            if "value" in outputs:
                values.append(outputs["value"].float())
    words, table, *columns = map(torch.cat, zip(*turns, strict=True))
    draws, own_values = (
        (Draw(*columns[:3]), Draw(*columns[3:])),
        torch.cat(values) if values else None,
    )
    return Rollout(episodes, StructTensor(words, STATE), table, *draws, own_values)


def _questions(episodes: Episodes, seats: Seats) -> Iterator[tuple[int, Tensor, Tensor, Tensor]]:
    """A player, the episodes in which it must choose, their noise, and where to put its actions."""
    packed, every_card = episodes.packed, episodes.reader.every_card
    while True:
        actions = torch.full_like(episodes.match, NONE)
        movers, noise = torch.empty_like(actions), torch.empty_like(actions)
        while advance(episodes.states, packed, episodes.players, actions, movers, every_card):
            noise.random_()
            for player in range(len(episodes.seating.policies)):
                if len(rows := (movers == player).nonzero().squeeze(1)):
                    yield player, rows, noise[rows], actions
        seats.end_deals()
        if not episodes.deal_on():
            return


def _collect_compiled(policy: CardPolicy, episodes: Episodes, sharpness: float) -> Rollout:
    """Pure self-play, deal after deal in one kernel, at about 60% of the cost."""
    weights = {name: tensor.numpy() for name, tensor in policy.state_dict().items()}
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise HeartsError("The weights are not finite. Try a lower training.learning_rate.")
    network, rules = policy_network(policy.architecture, weights), episodes.rules
    tables, done, parts = len(episodes.states), 0, []
    while done < tables:  # Misdeals leave no bound on the decisions, so the room may run out.
        room = (tables - done) * rules.players * (rules.hand_size + MAX_PASS)
        seen, facts = StructTensor.empty(room, STATE, CPU), torch.empty(3, room, dtype=torch.int64)
        chances, key = torch.empty(room), int(torch.randint(2**62, ()))
        given = episodes.states, episodes.in_match, seen, facts, chances
        arrays = (each.numpy() for each in given)
        done, rows = _play_deals(
            network.packed, episodes.packed, new_scratch(), float(sharpness), key, done, *arrays
        )
        parts.append((seen.words[:rows], *facts[:, :rows], chances[:rows]))
    words, table, *made = parts[0] if len(parts) == 1 else map(torch.cat, zip(*parts, strict=True))
    return Rollout(episodes, StructTensor(words, STATE), table, Draw(*made), Draw(*made))


def play_on(
    states: StructTensor,
    packed: np.ndarray,
    actions: Tensor,
    depths: Tensor,
    choose: Callable[[Tensor], Tensor],
    every_card: bool = False,
) -> Tensor:
    """Take each table's action, finish the pass, and make `depths` more choices by `choose(rows)`.

    Uses up `actions` and `depths`. Returns whether each deal is still going on.
    """
    movers = torch.empty_like(actions)
    players = actions.new_full((len(states), seats_of(packed)), LEARNER)
    while advance(states, packed, players, actions, movers, every_card):
        playing = past_the_pass(states)
        rows = ((movers == LEARNER) & ((depths > 0) | ~playing)).nonzero().squeeze(1)
        if not len(rows):
            break
        actions[rows] = choose(rows)
        depths[rows] -= playing[rows].long()
    return movers == LEARNER


def past_the_pass(states: StructTensor) -> Tensor:
    return states.field("public", "phase") >= PLAYING


def advance(
    states: StructTensor,
    packed: np.ndarray,
    players: Tensor,
    actions: Tensor,
    movers: Tensor,
    every_card: bool = False,
) -> bool:
    """Take each table's action (if not NONE) and the forced moves after it.

    Writes who must choose next (NONE at a finished deal), and returns whether any table plays on.
    Unless `every_card`, the learner has no choice between touching cards.
    """
    launch(_advance, states, packed, players, actions, movers, every_card)
    return bool((movers != NONE).any())


@kernel
def _advance(
    first: int,
    stop: int,
    states: np.ndarray,
    packed: np.ndarray,
    players: np.ndarray,
    actions: np.ndarray,
    movers: np.ndarray,
    every_card: bool,
) -> None:
    rules = packed[0]
    for table in range(first, stop):
        state, action = states[table], actions[table]
        actions[table] = movers[table] = NONE
        while state.public.phase < OVER:
            if action == NONE:
                player, choices = players[table, state.turn], state.legal
                if player == LEARNER and not every_card:
                    choices = distinct_moves(state.public, rules, choices)
                if count(choices) > 1:
                    movers[table] = player
                    break
                action = lowest(choices)
            apply_action(state, rules, action)
            action = NONE


@kernel
def _play_deals(
    networks: np.ndarray,
    packed: np.ndarray,
    scratch: np.ndarray,
    sharpness: float,
    key: int,
    first: int,
    states: np.ndarray,
    in_match: np.ndarray,
    seen: np.ndarray,
    facts: np.ndarray,
    chances: np.ndarray,
) -> tuple[int, int]:
    """Note each decision's table, action and place. Returns the tables finished and the rows."""
    network, rules, view, rows = networks[0], packed[0], scratch[0], 0
    logits = local_array(64, np.float32)
    for table in range(first, len(states)):
        state, network.scores_shown = states[table], in_match[table]
        while state.public.phase < OVER:
            moves = distinct_moves(state.public, rules, state.legal)
            if count(moves) > 1:
                if rows == len(seen):
                    return table, rows
                fill_view(state, rules, state.turn, view)
                write_logits(network, view, rules, moves, logits)
                place, chances[rows] = draw_one(logits, moves, sharpness, derive(key, rows))
                moves = bit(nth_lowest(moves, place))
                seen[rows] = state
                facts[0, rows], facts[1, rows], facts[2, rows] = table, lowest(moves), place
                rows += 1
            apply_action(state, rules, lowest(moves))
    return len(states), rows
