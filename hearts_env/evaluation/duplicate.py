"""Duplicate play: lining the players up, and sharing the deals out among threads."""

import contextlib
import math
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from hearts_env.evaluation.entrants import Entrant
from hearts_env.evaluation.seatings import with_partners
from hearts_env.evaluation.tables import Lineup, Played, play_tables
from hearts_env.policies.language_model import TextPolicy
from hearts_env.rules import Rules
from hearts_env.util.release import RELEASE
from hearts_env.util.threads import Job, Result, map_in_order, thread_count

RESULT_VERSION = 1
DEFAULT_DEALS = 1000
MAX_SAMPLES = 10**9
MAX_TABLES = 2048
"""In one chunk: large batches for a network, and still close to the size of a core's cache."""
CHUNKS = 32
"""A short evaluation is cut this fine, so that slow policies fill the cores and show progress."""
SECONDS_TO_FINISH = 3
"""After a policy fails, other threads have this long to finish the chunks that come before."""


def line_up(a: Entrant, b: Entrant, seatings: Sequence[int], rules: Rules) -> Lineup:
    # A seating shares its noise with its mirror image, so swapping A and B plays the same games.
    # A policy against itself would then tie on every deal, and hide the luck in its own play.
    mirror = 0 if a.is_twin_of(b) else 2**rules.players - 1
    layouts = [min(seating, seating ^ mirror) for seating in seatings]
    b_seats = ~np.array([seatings, [with_partners(seating, rules) for seating in seatings]])
    by_seat, sides = b_seats[..., None] >> np.arange(rules.players, dtype=np.int64) & 1
    return Lineup((a, b), by_seat, sides, layouts)


def load_players(
    stack: contextlib.ExitStack,
    policies: Sequence[Any],
    rules: Rules,
    seed: int,
    time_limit: float | None,
) -> list[Entrant]:
    """The policies as players, which are closed with `stack`."""
    players = [
        stack.enter_context(contextlib.closing(Entrant(policy, rules, seed, time_limit)))
        for policy in policies
    ]
    for player in players:
        if isinstance(player.policy, TextPolicy):
            player.policy.restart_counts()
    return players


def setting_of(rules: Rules, seed: int, time_limit: float | None) -> dict[str, Any]:
    """What every result says of how it was made."""
    made_by = {"version": RESULT_VERSION, "release": RELEASE}
    return made_by | {"rules": rules.to_dict(), "seed": seed, "time_limit": time_limit}


def reply_counts(player: Entrant) -> dict[str, Any]:
    """What a language model adds to its figures in a result."""
    return {"replies": player.policy.replies} if isinstance(player.policy, TextPolicy) else {}


def play_chunks(
    players: Sequence[Entrant],
    lineups: Sequence[Lineup],
    rules: Rules,
    seed: int,
    samples: int,
    workers: int | None,
    *,
    expected: int | None = None,
    keep_actions: bool = False,
) -> Generator[Played, None, None]:
    """The first chunk of deals for each lineup in turn, then the second, and so on.

    `expected` is how many deals are likely to be read, if fewer than `samples`. Chunks do not
    depend on `workers`, as a network's arithmetic may round differently in another batch.
    """
    largest = MAX_TABLES // len(lineups[0].seatings)
    smallest = largest // 2 if all(player.prefers_batches for player in players) else 1
    size = min(max(math.ceil((expected or samples) * len(lineups) / CHUNKS), smallest), largest)
    # A chunk's deals all finish together. So where a policy is slow or may fail, as programs and
    # users' own may, the first chunks are small, and a short evaluation has something to keep.
    gradual = not all(player.prefers_batches and player.thread_safe for player in players)
    jobs = ((lineup, chunk) for chunk in _chunks(samples, size, gradual) for lineup in lineups)

    def play(job: tuple[Lineup, range]) -> Played:
        return play_tables(job[0], rules, seed, job[1], keep_actions)

    return run_jobs(play, jobs, players, workers)


def run_jobs(
    play: Callable[[Job], Result],
    jobs: Iterable[Job],
    players: Sequence[Entrant],
    workers: int | None,
) -> Generator[Result, None, None]:
    """`map(play, jobs)`, on as many threads as the players allow."""
    threads = thread_count(workers, "workers")

    def stop() -> None:
        for player in players:
            player.stop()

    if threads > 1 and all(player.thread_safe for player in players):
        yield from map_in_order(play, jobs, threads, stop, SECONDS_TO_FINISH)
        return
    # A user's policy is asked from this thread and in a fixed order: it may keep state.
    for player in players:
        player.threads_per_batch = threads if player.thread_safe else 1
    yield from map(play, jobs)


def _chunks(samples: int, size: int, gradual: bool) -> Iterator[range]:
    first = 0
    while first < samples:
        last = first + (min(size, max(1, first // 2)) if gradual else size)
        yield range(first, min(last, samples))
        first = last
