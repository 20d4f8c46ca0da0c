"""Finished deals as arrays, and the decisions in them as a dataset's columns."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hearts_env.arena.loop import MAX_STEPS
from hearts_env.engine.batch import new_scratch, new_tables
from hearts_env.engine.bits import count, lowest
from hearts_env.engine.chance import derive
from hearts_env.engine.deal import open_deal
from hearts_env.engine.encoding.tokens import TOKEN_COUNT, encode_tokens
from hearts_env.engine.jit import kernel
from hearts_env.engine.play import seat_after
from hearts_env.engine.scoring import margin, match_ending, win_share
from hearts_env.engine.state import (
    BY_SEAT,
    NONE,
    PASSING,
    RUNNING,
    PackedRules,
    State,
    pack,
    record_dtype,
)
from hearts_env.engine.step import apply_action
from hearts_env.engine.view import fill_view
from hearts_env.records.record import Record
from hearts_env.render.local_paths import without_local_paths
from hearts_env.rules import MAX_SEATS, Rules

DEALS_PER_GROUP = 512

DEAL = record_dtype(
    match=np.int64,
    first_hands=BY_SEAT,  # Of its match.
    final_scores=BY_SEAT,
    final_deals_played=np.int64,
    hands=BY_SEAT,  # As dealt.
    scores=BY_SEAT,  # Before it.
    dealer=np.int64,
    deal_index=np.int64,
    deals_played=np.int64,
    steps=np.int64,
    actions=(np.int8, MAX_STEPS),
    lineups=(np.int32, MAX_STEPS),  # Which of the lineups sat at each step.
)


class Decisions(NamedTuple):
    """A row for each step of some deals, in order of play."""

    columns: dict[str, np.ndarray]
    """`deal` counts from 0, `policy` indexes `names`, and `legal` holds bit sets."""
    legal_actions: np.ndarray
    """int8: those of each row in turn."""
    offsets: np.ndarray
    """int32 [rows + 1]: where each row's legal actions start."""
    names: list[str | None]


Names = Sequence[str | None]


def decisions_in(
    deals: np.ndarray, lineups: Sequence[Names], rules: Rules, hidden_hands: bool
) -> Decisions:
    """Play legal, finished deals (DEAL [n]) again, and note each step."""
    steps = deals["steps"]
    rows, taken = int(steps.sum()), np.arange(MAX_STEPS) < steps[:, None]
    seat, points = np.empty(rows, np.int8), np.empty(rows, np.int32)
    outcomes = np.empty((3, rows), np.float32)
    tokens, legal = np.empty((rows, TOKEN_COUNT), np.int32), np.empty(rows, np.int64)
    holders, keys = np.empty((rows * hidden_hands, 52), np.int8), np.empty(len(deals), np.int64)
    table = new_tables(1, 0), pack(rules), new_scratch()
    _replay(deals, *table, keys, seat, tokens, legal, points, outcomes, holders)
    legal_actions = np.empty(rows * max(rules.hand_size, 4), np.int8)
    offsets = np.empty(rows + 1, np.int32)
    _list_members(legal, legal_actions, offsets)
    deal, step = taken.nonzero()
    columns = {
        "deal": deal,
        "match": deals["match"][deal],
        "step": step.astype(np.int8),
        "seat": seat,
        "policy": deals["lineups"][taken] * rules.players + seat,
        "tokens": tokens,
        "legal": legal,
        "action": deals["actions"][taken],
        "points": points,
        **dict(zip(("margin", "match_margin", "match_win"), outcomes, strict=True)),
        "split_key": keys[deal],
    }
    if hidden_hands:
        columns["hidden_hands"] = holders
    shared = {name: name and without_local_paths(name) for name in set().union(*lineups)}
    names = [shared[name] for lineup in lineups for name in lineup]
    return Decisions(columns, legal_actions[: offsets[-1]], offsets, names)


def recorded_deals(records: Iterable[Record]) -> Iterator[tuple[np.ndarray, list[Names], int]]:
    """The scored deals (DEAL [n]) in groups, with their lineups and how many were not scored."""
    deals, unscored = [], 0
    lineups: dict[Names, int] = {}
    for match, record in enumerate(records):
        players, first_step = record.rules.players, 0
        seated = record.sittings[0].names if record.sittings else record.names or (None,) * players
        padding = [0] * (MAX_SEATS - players)
        scored = sum(log.points is not None for log in record.deals)
        whole = match, record.deals[0].hands + padding, record.scores + padding, scored
        for log, (deals_played, _) in zip(record.deals, record.places(), strict=True):
            steps, first_step = len(log.actions), first_step + len(log.actions)
            if log.points is None:
                unscored += bool(steps)
                continue
            sat = np.full(MAX_STEPS, lineups.setdefault(seated, len(lineups)))
            for sitting in record.sittings:
                since = max(0, sitting.step - first_step + steps)
                sat[since:] = lineups.setdefault(sitting.names, len(lineups))
            place = log.dealer, log.deal_index, deals_played
            actions = log.actions + [0] * (MAX_STEPS - steps)
            deals.append(
                (*whole, log.hands + padding, log.scores + padding, *place, steps, actions, sat)
            )
            if len(deals) == DEALS_PER_GROUP:
                yield np.array(deals, DEAL), list(lineups), unscored
                deals, lineups, unscored = [], {}, 0
    yield np.array(deals, DEAL), list(lineups), unscored


@kernel
def _replay(
    deals: np.ndarray,
    states: np.ndarray,
    packed: np.ndarray,
    scratch: np.ndarray,
    keys: np.ndarray,
    seats: np.ndarray,
    tokens: np.ndarray,
    legal: np.ndarray,
    points: np.ndarray,
    outcomes: np.ndarray,
    holders: np.ndarray,
) -> None:
    state, rules, view, first = states[0], packed[0], scratch[0], 0
    for index in range(len(deals)):
        deal, public = deals[index], state.public
        public.dealer, public.deal_index = deal.dealer, deal.deal_index
        public.deals_played = deal.deals_played
        keys[index] = 0
        for seat in range(rules.players):
            state.hands[seat], public.scores[seat] = deal.hands[seat], deal.scores[seat]
            keys[index] ^= derive(deal.first_hands[seat], 0)  # The same whoever holds which hand.
        open_deal(state, rules)
        for row in range(first, first + deal.steps):
            seats[row], legal[row] = state.turn, state.legal
            fill_view(state, rules, state.turn, view)
            encode_tokens(view, rules, tokens[row])
            if len(holders):
                _note_holders(state, rules, holders[row])
            apply_action(state, rules, int(deal.actions[row - first]))
        for seat in range(rules.players):
            public.scores[seat] = deal.final_scores[seat]
        public.deals_played = deal.final_deals_played
        finished = match_ending(public, rules) != RUNNING
        for row in range(first, first + deal.steps):
            seat = int(seats[row])
            points[row] = state.last_points[seat]
            outcomes[0, row] = margin(state.last_points, rules, seat)
            outcomes[1, row] = margin(public.scores, rules, seat) if finished else np.nan
            outcomes[2, row] = win_share(public, rules, seat) if finished else np.nan
        first += deal.steps


@kernel
def _note_holders(state: State, rules: PackedRules, holders: np.ndarray) -> None:
    for card in range(52):
        holders[card] = NONE
    for place in range(rules.players):
        seat = seat_after(state.turn, place, rules.players)
        cards = state.hands[seat] | (state.passed[seat] if state.public.phase == PASSING else 0)
        while cards:
            holders[lowest(cards)] = place
            cards &= cards - 1


@kernel
def _list_members(sets: np.ndarray, members: np.ndarray, offsets: np.ndarray) -> None:
    offsets[0] = 0
    for row in range(len(sets)):
        left = sets[row]
        offsets[row + 1] = offsets[row] + count(left)
        for at in range(offsets[row], offsets[row + 1]):
            members[at] = lowest(left)
            left &= left - 1
