"""Asking the players of some episodes, and carrying what each seat remembers through its match."""

import numpy as np
import torch
from torch import Tensor

from hearts_env.arena.memory import Memory
from hearts_env.errors import shown
from hearts_env.finished_deals import closing_views
from hearts_env.policies.base import check_legal

from ..networks.features import movers_views
from ..networks.inputs import Inputs
from ..networks.model import Outputs, run_policy
from ..networks.recurrence import Recurrence, is_recurrent
from ..system.structs import StructTensor
from .episodes import LEARNER, Episodes


class Seats:
    """`rows` are episodes, and `states` their STATEs, in which the player asked is to move."""

    def __init__(self, episodes: Episodes) -> None:
        self._episodes, self._policies = episodes, episodes.seating.policies
        learner, slots = self._policies[LEARNER], episodes.seating.players.size
        self._own = is_recurrent(learner) and Recurrence(learner, slots, episodes.hardware.device)
        self._memories = {
            player: Memory(policy, slots, self._who(player))
            for player, policy in enumerate(self._policies)
            if player != LEARNER and policy.has_memory
        }

    def ask_learner(
        self, features: Inputs, states: StructTensor, rows: Tensor
    ) -> tuple[Tensor, Outputs]:
        if self._own:
            return self._own.step(features, self._episodes.slots(rows, states.field("turn")))
        return run_policy(self._policies[LEARNER], features)

    def ask_frozen(self, player: int, states: StructTensor, rows: Tensor, noise: Tensor) -> Tensor:
        policy, views = self._policies[player], movers_views(states, self._episodes.packed).numpy()
        if memory := self._memories.get(player):
            slots = self._episodes.slots(rows, states.field("turn")).cpu().numpy()
            actions, state = policy.choose_with(views, noise.cpu().numpy(), _recall(memory, slots))
            memory.keep(slots, state, "act")
        else:
            actions = policy.choose(views, noise.cpu().numpy())
        return torch.tensor(check_legal(np.asarray(actions), views, self._who(player))).to(rows)

    def end_deals(self) -> None:
        """Show each seat with memory the latest deal of its match."""
        episodes = self._episodes
        if self._own and self._own.sees_deals:
            rows, seats = self._held_by(LEARNER)
            self._own.end_deal(episodes.finished(rows, seats), episodes.slots(rows, seats))
        for player, memory in self._memories.items():
            rows, seats = self._held_by(player)
            if len(slots := episodes.slots(rows, seats).cpu().numpy()):
                scored, places = episodes.states[rows].numpy(), np.arange(len(rows))
                views = closing_views(scored, episodes.packed, places, seats.cpu().numpy())
                memory.keep(
                    slots, memory.policy.see_deal(views, _recall(memory, slots)), "end_deal"
                )

    def _held_by(self, player: int) -> tuple[Tensor, Tensor]:
        latest = self._episodes.latest
        places, seats = (self._episodes.players[latest] == player).nonzero(as_tuple=True)
        return latest[places], seats

    def _who(self, player: int) -> str:
        return f"Policy {shown(self._episodes.names[player])}"


def _recall(memory: Memory, slots: np.ndarray) -> np.ndarray | dict[str, np.ndarray]:
    return memory.recall(slots, np.zeros_like(slots))  # A table plays just one match.
