"""Playing sampled deals on."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from hearts_env.arena.host import Arena
from hearts_env.arena.loop import BY_POSITION
from hearts_env.arena.loop import TO_THE_END as TO_THE_END
from hearts_env.arena.seating import Seatable, Seating, seat_each
from hearts_env.engine.state import PASSING
from hearts_env.engine.step import DEAL_SCORED

_EVERY_SEAT = np.zeros(1, np.int64)


class RolloutPolicy(Seatable, Protocol):
    packed: np.ndarray

    def seated_at(self, rules: Any) -> Any: ...


def play_on(
    policy: RolloutPolicy,
    states: np.ndarray,
    moves: Any,
    depth: int,
    copies: int = 1,
    others: Sequence[Seatable] = (),
) -> None:
    """Make a move at each table (STATE [n]), finish the pass, and make `depth` choices.

    `policy` plays seat 0, and the other seats too unless `others` has a policy for each. A move is
    a bit set: a legal action, the cards of a pass, or nothing. Each run of `copies` tables is of
    one deal. The noise comes from each table's `stream`, so copies share their random numbers.
    """
    seating = seat_each([policy, *others]) if others else Seating(_EVERY_SEAT, (policy,))
    arena = Arena(states, policy.packed, seating, DEAL_SCORED, depth, BY_POSITION)
    arena.tables["moves"] = moves
    if copies > 1 and states["public"]["phase"][0] == PASSING and not policy.packed["misdeal"][0]:
        # No seat sees another's picks, so the others pass alike in every copy of a deal.
        arena.tables["passes_as_above"] = np.arange(len(states)) % copies
    arena.play()
