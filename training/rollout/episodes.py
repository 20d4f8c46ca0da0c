"""An update's deals: where in a match each starts, who plays it, and what it pays."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from hearts_env import Rules
from hearts_env.arena.seating import Seating
from hearts_env.engine.deal import start_match
from hearts_env.engine.jit import kernel
from hearts_env.engine.scoring import margin
from hearts_env.engine.state import NONE, OVER, RUNNING, STATE, pack
from hearts_env.engine.step import close_deal
from hearts_env.finished_deals import closing_views
from hearts_env.nn.features.v1_shared import point_unit
from hearts_env.nn.layers import POINTS_PER_UNIT

from ..networks.features import movers_views, seats_of
from ..networks.inputs import Inputs, Reader
from ..settings.sections import HooksConfig, MatchesConfig
from ..system.device import Hardware
from ..system.structs import StructTensor, launch
from .equity import MatchEquity, match_equity, start_mid_match
from .shaping import RewardShaping

LEARNER = 0
"""Its place in a Seating. The trainer makes that policy's moves itself."""


@dataclasses.dataclass
class Episodes:
    """Single deals or, given `results`, mostly deals from the middle of matches.

    With `whole_matches` each table plays a match from its start, and each deal of it is an episode.
    """

    seating: Seating
    rules: Rules
    reader: Reader
    hardware: Hardware
    results: np.ndarray
    """The points [k, players] of earlier deals, from which matches are simulated."""
    matches: MatchesConfig = dataclasses.field(default_factory=MatchesConfig)
    shaping: RewardShaping = dataclasses.field(default=RewardShaping(HooksConfig()))
    names: Sequence[str] = ()
    """Those of the seating's policies."""
    whole_matches: bool = False

    def __post_init__(self) -> None:
        tables, packed, results = len(self.seating.players), pack(self.rules), self.results
        self.packed, self.states = packed, fresh_tables(tables, packed, self.hardware.device)
        """STATE [episodes], at the start of the deal. `collect` leaves them scored."""
        share = self.matches.share if len(results) else 0
        self.in_match = torch.rand(tables, device=self.hardware.device) < share
        """bool [episodes]: whether the deal is part of a match, with the scores shown."""
        if len(results) and not self.whole_matches:
            # Under rebates, hidden totals would change what a single deal pays.
            moved = (self.in_match | (not packed["rebate_count"][0])).nonzero().squeeze(1)
            start_mid_match(later := self.states[moved], packed, results, self.matches.endgame)
            self.states.words[moved] = later.words
        self.equity = self._equity(self.states, self.in_match)
        self.players = torch.as_tensor(self.seating.players).to(self.states.words)
        """int64 [episodes, seats]: a place in the seating's policies."""
        self.match = torch.arange(tables, device=self.hardware.device)
        """int64 [episodes]: the table that plays each."""
        self.latest, self._by_deal = self.match, [self.match]
        """The episodes that were dealt last."""

    def deal_on(self) -> bool:
        """Add the next deal of each whole match that goes on. Returns whether any does."""
        rows = self.latest[self.states.field("ending")[self.latest] == RUNNING]
        if not (self.whole_matches and len(rows)):
            return False
        states = self.states[rows]
        launch(_close_deals, states, self.packed, torch.zeros_like(self.players[rows]).double())
        equity = self._equity(states, self.in_match[rows])
        self.equity = MatchEquity(*map(torch.cat, zip(self.equity, equity, strict=True)))
        self.latest = torch.arange(len(rows)).to(rows) + len(self.states)
        self.states = StructTensor(torch.cat([self.states.words, states.words]), STATE)
        self.in_match, self.players, self.match = (
            torch.cat([each, each[rows]]) for each in (self.in_match, self.players, self.match)
        )
        nowhere = torch.full_like(self._by_deal[0], NONE)
        self._by_deal.append(nowhere.index_copy(0, self.match[rows], self.latest))
        return True

    def deal_of(self, matches: Tensor, number: int) -> Tensor:
        """The episode that is that deal (from 0) of each match, or NONE if it was over."""
        return self._by_deal[number][matches]

    def slots(self, rows: Tensor, seats: Tensor) -> Tensor:
        """Where seats of episodes keep their memories: a place for each seat of each match."""
        return self.match[rows] * self.rules.players + seats

    def finished(self, rows: Tensor, seats: Tensor) -> Inputs:
        """What seats are shown of scored episodes. There are no candidates."""
        scored, places = self.states[rows].numpy(), np.arange(len(rows))
        views = closing_views(scored, self.packed, places, seats.cpu().numpy())
        on_device = StructTensor.of(views, self.states.device)
        return self.reader.read(on_device, self.packed, self.in_match[rows])

    def features(self, states: StructTensor, table: Tensor) -> Inputs:
        """What the movers are shown, at STATEs of the deals `table`."""
        views = movers_views(states, self.packed)
        return self.reader.read(views, self.packed, self.in_match[table])

    @functools.cached_property
    def rewards(self) -> Tensor:
        """What the finished deals pay each seat: float32 [episodes, players], in units."""
        return self.rewards_at(self.states, torch.arange(len(self.states)).to(self.states.device))

    def rewards_at(self, ends: StructTensor, table: Tensor) -> Tensor:
        """The same for other `ends` of the deals `table`: the margin, or the better chances."""
        chances = self._equity(ends, self.in_match[table]).chances
        usual = self.equity.rewards(table, chances, margins(ends, self.packed))
        return self.shaping.reward(ends, usual) + self.paid(ends)

    def paid(self, states: StructTensor) -> Tensor | float:
        """What the tricks of any STATEs have paid so far: [n, players]."""
        paid = self.shaping.by_trick(states, self.packed)
        return 0 if paid is None else paid[:, -1]

    def paid_before(self, decisions: StructTensor, table: Tensor) -> Tensor | float:
        """The same for STATEs of the deals `table`, with each trick judged only once."""
        paid = self.shaping.by_trick(self.states, self.packed)
        return 0 if paid is None else paid[table, decisions.field("public", "tricks_played")]

    def moon_rate(self) -> Tensor:
        return (self.states.field("last_shooter") != NONE).float().mean()

    def returns_by_player(self) -> dict[str, Tensor]:
        """The learner's mean reward in points, where each other player opposed or partnered it."""
        returns, learner = {}, self.players == LEARNER
        for name in dict.fromkeys(self.names[1:]):
            is_named = [number and each == name for number, each in enumerate(self.names)]
            held = learner.new_tensor(is_named)[self.players]
            beside = held.roll(self.rules.sides, dims=1) & self.rules.teams
            against = held.sum(dim=1, keepdim=True) > beside
            for where, seats in ("against", against & learner), ("beside", beside & learner):
                if seats.any():
                    returns[f"return_{where}/{name}"] = self.rewards[seats].mean() * POINTS_PER_UNIT
        return returns

    def _equity(self, states: StructTensor, in_match: Tensor) -> MatchEquity:
        """A single deal has no chance at stake, so it pays its margin alone."""
        chances, stakes = torch.zeros(2, len(states), seats_of(self.packed), device=states.device)
        if len(rows := in_match.nonzero().squeeze(1)):
            chances[rows], stakes[rows] = match_equity(states[rows], self.packed, self.results)
        return MatchEquity(chances, stakes)


def fresh_tables(tables: int, packed: np.ndarray, device: torch.device) -> StructTensor:
    """STATEs at the start of a match, dealt by torch's generator."""
    states = StructTensor.empty(tables, STATE, device)
    states.words.zero_()
    states.field("stream").random_()
    launch(_start_matches, states, packed)
    return states


def margins(states: StructTensor, packed: np.ndarray) -> Tensor:
    """Each seat's margin [n, players] in units: as scored, or from the points taken so far."""
    out = torch.empty(len(states), seats_of(packed), dtype=torch.float32, device=states.device)
    launch(_write_margins, states, packed, out)
    return out


@kernel
def _start_matches(first: int, stop: int, states: np.ndarray, packed: np.ndarray) -> None:
    for table in range(first, stop):
        start_match(states[table], packed[0])


@kernel
def _close_deals(
    first: int, stop: int, states: np.ndarray, packed: np.ndarray, scratch: np.ndarray
) -> None:
    for table in range(first, stop):
        close_deal(states[table], packed[0], scratch[table])


@kernel
def _write_margins(
    first: int, stop: int, states: np.ndarray, packed: np.ndarray, out: np.ndarray
) -> None:
    rules = packed[0]
    for row in range(first, stop):
        state = states[row]
        points = state.public.points if state.public.phase < OVER else state.last_points
        for seat in range(rules.players):
            out[row, seat] = margin(points, rules, seat) * point_unit(rules) / POINTS_PER_UNIT
