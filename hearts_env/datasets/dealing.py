"""Playing matches with a policy in each seat, and keeping their deals for a dataset."""

from collections.abc import Sequence

import numpy as np

from hearts_env.datasets.decisions import DEAL
from hearts_env.engine.batch import new_tables, start_matches
from hearts_env.engine.chance import derive, key_from_seed
from hearts_env.engine.jit import kernel
from hearts_env.engine.state import NONE, RUNNING, VIEW, PackedRules, State, pack
from hearts_env.engine.step import DEAL_SCORED, DEALT, forced_action, step
from hearts_env.engine.view import fill_view
from hearts_env.errors import shown
from hearts_env.evaluation.entrants import Player
from hearts_env.policies.base import check_legal
from hearts_env.rules import MAX_SEATS, Rules

DATASET_DEALS = 103
"""A key purpose of its own: no seed makes these the deals that a learner is then evaluated on."""


def play_deals(seated: Sequence[Player], rules: Rules, seed: int, matches: range) -> np.ndarray:
    """The scored deals (DEAL [n]) of the numbered matches, in order. `seated` is by seat."""
    packed, size = pack(rules), len(matches)
    states = new_tables(size, key_from_seed(seed, DATASET_DEALS), matches.start)
    start_matches(states, packed)
    players = list(dict.fromkeys(seated))
    by_seat = np.array([players.index(player) for player in seated], np.int64)
    logs, scored, parts = np.zeros(size, DEAL), np.zeros(size, DEAL), []
    logs["match"] = matches
    views = np.zeros((len(players), size), VIEW)
    noise, asking = (np.empty((len(players), size), np.int64) for _ in range(2))
    actions, counts = np.full(size, NONE, np.int64), np.empty(len(players), np.int64)
    questions, rewards = (views, noise, asking, counts), np.zeros(MAX_SEATS)
    while True:
        finished = _advance(states, packed, by_seat, actions, logs, scored, *questions, rewards)
        if finished:
            parts.append(scored[:finished].tobytes())
        elif not counts.any():
            break
        for index, (player, rows) in enumerate(zip(players, counts.tolist(), strict=True)):
            if len(asked := views[index, :rows]):
                answers = player.choose(asked, noise[index, :rows])
                check_legal(answers, asked, f"Policy {shown(player.name)}")
                actions[asking[index, :rows]] = answers
    deals = np.frombuffer(b"".join(parts), DEAL)
    return deals.take(deals["match"].argsort(kind="stable"))


@kernel
def _open_log(state: State, rules: PackedRules, log: State) -> None:
    public = state.public
    log.dealer, log.deal_index = public.dealer, public.deal_index
    log.deals_played = public.deals_played
    for seat in range(rules.players):
        log.hands[seat], log.scores[seat] = state.hands[seat], public.scores[seat]


@kernel
def _advance(
    states: np.ndarray,
    packed: np.ndarray,
    by_seat: np.ndarray,
    actions: np.ndarray,
    logs: np.ndarray,
    scored: np.ndarray,
    views: np.ndarray,
    noise: np.ndarray,
    asking: np.ndarray,
    counts: np.ndarray,
    rewards: np.ndarray,
) -> int:
    """Play each table up to its next choice, which joins that player's questions, or its score.

    Returns how many deals it put in `scored`.
    """
    rules, finished = packed[0], 0
    for player in range(len(counts)):
        counts[player] = 0
    for table in range(len(states)):
        state, log = states[table], logs[table]
        action, actions[table], events = actions[table], NONE, 0
        while state.ending == RUNNING and not events & DEAL_SCORED:
            if action == NONE:
                action = forced_action(state)
            if action == NONE:
                player = by_seat[state.turn]
                row = counts[player]
                counts[player], asking[player, row] = row + 1, table
                fill_view(state, rules, state.turn, views[player, row])
                # The dealer counts up from 0 on the stream, so this key is not one of its own.
                deal_key = derive(derive(state.stream, -2), state.public.deals_played)
                noise[player, row] = derive(derive(deal_key, state.redeals), log.steps)
                break
            if not log.steps:
                _open_log(state, rules, log)
            log.actions[log.steps] = action
            log.steps += 1
            events = step(state, rules, action, rewards)
            action = NONE
            if events & DEAL_SCORED:
                scored[finished] = log
                finished += 1
            if events & DEALT:
                log.steps = 0
    return finished
