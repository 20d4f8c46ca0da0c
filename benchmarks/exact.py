"""Exact NashConv: ours beside OpenSpiel's, of uniform play in one game."""

import math
import time
from collections.abc import Callable, Iterator

import pyspiel
from open_spiel.python.algorithms.exploitability import nash_conv
from open_spiel.python.policy import UniformRandomPolicy

from benchmarks.timing import Figure, Stopwatch, repeated
from hearts_env import Rules, parse_cards
from hearts_env.evaluation.exact import exploitability
from hearts_env.openspiel import load_game

# OpenSpiel takes minutes on `mini`, so the comparison is on hands of two cards, one of them passed.
_REMOVED = set(range(52)) - set(parse_cards("2C 3C 2H JS QS KS"))
SMALL = Rules.preset("mini", removed=_REMOVED, pass_cycle=[1], pass_count=1)


def _once(name: str, solve: Callable[[], float], answer: float) -> Figure:
    started = time.process_time()
    found = solve()
    rate = 1 / (time.process_time() - started)
    assert math.isclose(found, answer), f"{name} gives {found}, and we give {answer}."
    return Figure(name, rate, "answers/s")


def figures(watch: Stopwatch) -> Iterator[Figure]:
    rate = watch.rate(repeated(lambda: exploitability("random", "mini"), 1))
    yield Figure("`exploitability` on `mini`", rate, "answers/s")

    # With the dealer fixed, OpenSpiel walks the tree that we do, and not one for each dealer.
    game, answer = load_game(SMALL, dealer=2), exploitability("random", SMALL)
    tree = pyspiel.load_game(f"cached_tree(game={game})")
    table = pyspiel.UniformRandomPolicy(tree)  # This walk fills the cache.
    peers = {
        "OpenSpiel's `nash_conv`": lambda: nash_conv(game, UniformRandomPolicy(game)),
        "its C++ one, on a tree already cached": lambda: pyspiel.nash_conv(tree, table),
    }
    rate = watch.rate(repeated(lambda: exploitability("random", SMALL), 1))
    for name, solve in peers.items():
        peer = _once(name, solve, answer)
        yield Figure("The same, on six cards with a pass", rate, "answers/s", peer)
