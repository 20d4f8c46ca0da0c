"""The arena's side in Python: it runs the loop over many tables, and asks the guests in batches."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from hearts_env.actions import action_array
from hearts_env.arena.loop import BY_CHOICE, TABLE, TO_THE_END, deal_on, play_all
from hearts_env.arena.players import NO_PLAYER, PLAYER
from hearts_env.arena.seating import Seatable, Seating, policy_name
from hearts_env.engine.batch import copy_records
from hearts_env.engine.explain import why_illegal
from hearts_env.engine.state import NONE, VIEW
from hearts_env.errors import IllegalActionError, located, shown


class Arena:
    """Plays `states` (STATE [n]) in place. `stops`, `depth` and `noise_by` are as in TABLE."""

    role = "Policy"
    """What messages call a player."""

    def __init__(
        self,
        states: np.ndarray,
        packed: np.ndarray,
        seating: Seating,
        stops: int = 0,
        depth: int = TO_THE_END,
        noise_by: int = BY_CHOICE,
    ) -> None:
        self.states, self.packed = states, packed
        self.tables = np.frombuffer(_blank_table(stops, depth, noise_by) * len(states), TABLE)
        self.tables["players"][:, : seating.players.shape[-1]] = seating.players
        self.admit(seating.policies)

    def admit(self, policies: Sequence[Seatable | None]) -> None:
        """Say which policy each number in the tables stands for."""
        compiled = [NO_PLAYER if each is None else each.compiled_player for each in policies]
        self.policies: Sequence[Any] = policies
        self.players = np.frombuffer(bytearray().join([one.tobytes() for one in compiled]), PLAYER)
        self.has_guests = sum([one is NO_PLAYER for one in compiled]) > policies.count(None)

    def play(self) -> None:
        """Play every table as far as it goes."""
        room = len(self.states) if self.has_guests else 1
        views, questions = np.empty(room, VIEW), np.empty((3, room), np.int64)
        ends, (_, noise, answers) = np.empty(len(self.players), np.int64), questions
        arguments = self.states, self.tables, self.packed, self.players, views, questions, ends
        while (refused := play_all(*arguments)) == NONE:
            first = 0
            for policy, last in zip(self.policies, ends.tolist(), strict=True):
                if last > first:
                    chosen = policy.choose(views[first:last], noise[first:last])
                    answers[first:last] = self._checked(chosen, last - first, policy)
                first = last
            if not first:
                return
        state, table = self.states[refused], self.tables[refused]
        reason = why_illegal(state, self.packed, int(answers[table.question - 1]))
        raise IllegalActionError(f"{self._who(self.policies[table.players[state.turn]])}: {reason}")

    def deals(self) -> Iterator[None]:
        """Play whole matches, and pause whenever no table can go on without a new deal."""
        while True:
            self.play()
            yield
            if not deal_on(self.states, self.tables, self.packed):
                return

    def __setstate__(self, fields: dict[str, Any]) -> None:
        # Ray and joblib unpickle arrays as read-only windows on shared memory.
        vars(self).update(fields | {n: copy_records(fields[n]) for n in ("states", "tables")})
        self.admit(self.policies)  # The addresses were those of the original.

    def _checked(self, chosen: Any, rows: int, policy: Seatable) -> np.ndarray:
        try:
            return action_array(chosen, rows)
        except IllegalActionError:
            with located(self._who(policy)):
                raise

    def _who(self, policy: Seatable) -> str:
        return f"{self.role} {shown(policy_name(policy))}"


@functools.lru_cache(maxsize=64)
def _blank_table(stops: int, depth: int, noise_by: int) -> bytearray:
    """As bytes, since NumPy fills and copies records field by field."""
    table = np.zeros(1, TABLE)
    table["stops"], table["depth"], table["noise_by"] = stops, depth, noise_by
    return bytearray(table.tobytes())
