"""Playing a batch of deals with the learner, and writing down its decisions."""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from hearts_env import Policy
from hearts_env.engine.bits import count, lowest
from hearts_env.engine.deal import start_match
from hearts_env.engine.jit import kernel
from hearts_env.engine.ranks import distinct_moves
from hearts_env.engine.state import NONE, OVER, PLAYING, STATE
from hearts_env.engine.step import apply_action

from .features import Features, featurize, movers_views, seats_of
from .hardware import Hardware
from .matches import Outlook
from .model import candidate_scores
from .rows import Records, for_rows
from .sampling import Draw, sample

LEARNER = 0


@dataclasses.dataclass
class Deals:
    """Tables at the start of a deal, and who plays them."""

    states: Records
    """STATE [tables]. `play_deals` leaves them scored."""
    players: Tensor
    """int64 [tables, seats]: LEARNER, or 1 + an index into `opponents`."""
    opponents: Sequence[Policy]
    for_win: Tensor
    """bool [tables]: whether the deal is part of a match, with the scores shown."""
    outlook: Outlook
    """For those deals, how the match stood before them."""


@dataclasses.dataclass
class Decisions:
    """The learner's choices, in the order made.

    Features are left out: making them again from the states is cheaper than storing them.
    """

    states: Records
    table: Tensor
    for_win: Tensor
    choice: Tensor
    """The place of the chosen action among the decision's candidates."""
    probability: Tensor

    def __len__(self) -> int:
        return len(self.states)


def fresh_tables(tables: int, packed: np.ndarray, device: torch.device) -> Records:
    """STATEs at the start of a match, dealt by torch's generator."""
    states = Records.empty(tables, STATE, device)
    states.words.zero_()
    states.field("stream").random_()
    for_rows(_start_matches, states, packed)
    return states


@torch.no_grad()
def play_deals(
    policy: nn.Module,
    deals: Deals,
    packed: np.ndarray,
    hardware: Hardware,
    choose: Callable[[Features, Tensor, Tensor], Draw] = sample,
) -> Decisions:
    actions = torch.full((len(deals.states),), NONE, device=hardware.device)
    movers, noise, nothing = torch.empty_like(actions), torch.empty_like(actions), actions[:0]
    seen, steps = [deals.states[:0]], [(nothing, nothing, nothing.float())]
    with hardware.autocast():
        while advance(deals.states, packed, deals.players, actions, movers):
            noise.random_()
            for player, opponent in enumerate([None, *deals.opponents]):
                rows = (movers == player).nonzero().squeeze(1)
                if not len(rows):
                    continue
                states = deals.states[rows]
                views = movers_views(states, packed)
                if opponent is not None:
                    chosen = opponent.choose(views.numpy(), noise[rows].cpu().numpy())
                    actions[rows] = torch.tensor(chosen).to(actions)
                    continue
                features = featurize(views, packed, deals.for_win[rows])
                draw = choose(features, candidate_scores(policy, features), noise[rows])
                actions[rows] = draw.action
                seen.append(states)
                steps.append((rows, draw.place, draw.probability))
    table, choice, probability = map(torch.cat, zip(*steps, strict=True))
    return Decisions(Records.joined(seen), table, deals.for_win[table], choice, probability)


def play_on(
    states: Records,
    packed: np.ndarray,
    actions: Tensor,
    depths: Tensor,
    choose: Callable[[Tensor], Tensor],
) -> Tensor:
    """Take each table's action, finish the pass, and make `depths` more choices by `choose(rows)`.

    Uses up `actions` and `depths`. Returns whether each deal is still going on.
    """
    movers = torch.empty_like(actions)
    players = actions.new_full((len(states), seats_of(packed)), LEARNER)
    while advance(states, packed, players, actions, movers):
        playing = past_the_pass(states)
        rows = ((movers == LEARNER) & ((depths > 0) | ~playing)).nonzero().squeeze(1)
        if not len(rows):
            break
        actions[rows] = choose(rows)
        depths[rows] -= playing[rows].long()
    return movers == LEARNER


def past_the_pass(states: Records) -> Tensor:
    return states.field("public", "phase") >= PLAYING


def advance(
    states: Records, packed: np.ndarray, players: Tensor, actions: Tensor, movers: Tensor
) -> bool:
    """Take each table's action (if not NONE) and the forced moves after it.

    Writes who must choose next (NONE at a finished deal), and returns whether any table plays on.
    """
    for_rows(_advance, states, packed, players, actions, movers)
    return bool((movers != NONE).any())


@kernel
def _start_matches(first: int, stop: int, states: np.ndarray, packed: np.ndarray) -> None:
    for table in range(first, stop):
        start_match(states[table], packed[0])


@kernel
def _advance(
    first: int,
    stop: int,
    states: np.ndarray,
    packed: np.ndarray,
    players: np.ndarray,
    actions: np.ndarray,
    movers: np.ndarray,
) -> None:
    rules = packed[0]
    for table in range(first, stop):
        state, action = states[table], actions[table]
        actions[table] = movers[table] = NONE
        while state.public.phase < OVER:
            if action == NONE:
                player, choices = players[table, state.turn], state.legal
                if player == LEARNER:
                    choices = distinct_moves(state.public, rules, choices)
                if count(choices) > 1:
                    movers[table] = player
                    break
                action = lowest(choices)
            apply_action(state, rules, action)
            action = NONE
