"""OpenSpiel's Hearts, under our standard rules, through each of its own interfaces."""

import functools
from collections.abc import Callable, Iterator
from random import random
from typing import Any

import numpy as np
import pyspiel
from open_spiel.python import rl_environment
from open_spiel.python.observation import make_observation
from shimmy import OpenSpielCompatibilityV0

from benchmarks.loops import aec_loop
from benchmarks.timing import Figure, Stopwatch, Work, repeated

GAME = pyspiel.load_game("hearts", {"qs_breaks_hearts": False})
_CHANCE = np.random.default_rng(0)


def dealt_state() -> Any:
    """Shuffling here is much quicker than asking the state for its chance outcomes."""
    state = GAME.new_initial_state()
    apply_action = state.apply_action
    apply_action(int(random() * 4))
    for card in _CHANCE.permutation(52).tolist():
        apply_action(card)
    return state


def _dealt_by_chance_outcomes() -> Any:
    state = GAME.new_initial_state()
    while state.is_chance_node():
        outcomes = state.chance_outcomes()
        state.apply_action(outcomes[int(random() * len(outcomes))][0])
    return state


def _observed_deals(new_state: Callable[[], Any]) -> Work:
    """Random legal moves, with the observation written at each decision."""
    observe = make_observation(GAME, pyspiel.IIGObservationType(perfect_recall=True)).set_from

    def deal() -> int:
        state, steps = new_state(), 0
        while legal := state.legal_actions():
            observe(state, state.current_player())
            state.apply_action(legal[int(random() * len(legal))])
            steps += 1
        return steps

    return deal


@functools.cache
def python_loop(watch: Stopwatch) -> Figure:
    rate = watch.rate(_observed_deals(dealt_state))
    return Figure("OpenSpiel's fastest Python loop (Y)", rate, "steps/s", short_name="Y")


@functools.cache
def compiled_playouts(watch: Stopwatch) -> Figure:
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(4)]

    def deal() -> None:
        pyspiel.evaluate_bots(GAME.new_initial_state(), bots, int(random() * 2**31))

    rate = watch.rate(repeated(deal, 50))
    return Figure("OpenSpiel's C++ random playouts", rate, "deals/s", short_name="C++ playouts")


@functools.cache
def through_shimmy(watch: Stopwatch) -> Figure:
    rate = watch.rate(aec_loop(OpenSpielCompatibilityV0(GAME)))
    return Figure("OpenSpiel through Shimmy", rate, "steps/s", short_name="Shimmy")


def _rl_environment(watch: Stopwatch) -> Figure:
    env = rl_environment.Environment(GAME)

    def deal() -> int:
        time_step, steps = env.reset(), 0
        while not time_step.last():
            legal = time_step.observations["legal_actions"][time_step.current_player()]
            time_step = env.step([legal[int(random() * len(legal))]])
            steps += 1
        return steps

    return Figure("OpenSpiel's `rl_environment`", watch.rate(deal), "steps/s", python_loop(watch))


def figures(watch: Stopwatch) -> Iterator[Figure]:
    yield python_loop(watch)
    rate = watch.rate(_observed_deals(_dealt_by_chance_outcomes))
    yield Figure("The same, dealing by `chance_outcomes`", rate, "steps/s", python_loop(watch))
    yield compiled_playouts(watch)
    yield _rl_environment(watch)
    yield through_shimmy(watch)
