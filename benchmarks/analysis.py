"""The wait for an analysis and for a review, by the wall clock and on all cores."""

import time
from collections.abc import Callable, Iterator

import hearts_env
from benchmarks.timing import Figure, Stopwatch
from hearts_env.playing.review import Reviewer

DEALS, HANDS = 3, range(100, 120)


def _seconds(call: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - started


def figures(watch: Stopwatch) -> Iterator[Figure]:
    champion, positions, reviews = hearts_env.load_policy("champion"), [], []
    for seed in range(DEALS + 1):  # The first warms up.
        game, seen = hearts_env.Game(seed=seed), []
        while len(game.history) == 1:
            last = game.clone()
            if game.turn == 0 and len(game.legal_actions) > 1:
                seen.append(_seconds(hearts_env.analyse, game.observe(0)))
            game.step(champion(game.observe(game.turn)))
        review = Reviewer(champion, "champion").review
        positions.append(seen)
        reviews.append(_seconds(review, hearts_env.Record.from_game(last), 0))
    waits = [seconds for seen in positions[1:] for seconds in seen]
    yield Figure('`analyse(observation, "champion")`, the mean', sum(waits) / len(waits), "s")
    yield Figure(f"The slowest of those {len(waits)} positions", max(waits), "s")
    passes = [_seconds(hearts_env.analyse, hearts_env.Game(seed=s).observe(0)) for s in HANDS]
    yield Figure("Advice on a pass, the mean", sum(passes) / len(passes), "s")
    yield Figure(f"The slowest of those {len(passes)} hands", max(passes), "s")
    yield Figure("One seat's review of a deal, the slowest of three", max(reviews[1:]), "s")
