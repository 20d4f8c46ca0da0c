"""The records that kernels work on: the rules, a table's state, and one seat's view of it."""

import ctypes
import functools
from typing import Any

import numpy as np

from hearts_env.cards import to_set
from hearts_env.errors import flag, one_of
from hearts_env.rules import MAX_PASS_CYCLE, MAX_REBATES, MAX_SEATS, MOONS, OPENINGS, Rules

# Elements of arrays with the dtypes below. Type checkers cannot see a NumPy record's fields.
PackedRules = Any
Public = Any
State = Any
View = Any

PHASES = ("pass_count", "pass", "play", "moon", "over")
NAMING_PASS, PASSING, PLAYING, CHOOSING_MOON, OVER = range(5)
SCORED = 5
"""Between a deal's last action and the next deal. `step` never leaves a table in this phase."""

RUNNING, TERMINATED, TRUNCATED = range(3)
LOWEST_CLUB, ANY_CLUB, LEFT_OF_DEALER = range(len(OPENINGS))
ADD_MOON, SUBTRACT_MOON, CHOOSE_MOON, NO_MOON = range(len(MOONS))
REWARDS = ("margin", "points", "win")
MARGIN, POINTS, WIN = range(len(REWARDS))
NONE = -1
"""No seat, or no card."""

_INT = np.int64
BY_SEAT = (np.int64, MAX_SEATS)


def record_dtype(**fields: Any) -> np.dtype:
    """A dtype whose elements allow `record.field` with the JIT off too."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


PACKED_RULES = record_dtype(
    players=_INT,
    sides=_INT,  # Half of the players under teams. Seats 0 to sides - 1 are one of each side.
    hand_size=_INT,
    deck=_INT,
    penalty_cards=_INT,
    bonus_cards=_INT,
    queens=_INT,  # The cards that each cost 4 or more, with a deal scaled to 26 points.
    penalty_count=_INT,
    penalty_total=_INT,
    bonus_total=_INT,
    points=(_INT, 52),
    pass_cycle=(_INT, MAX_PASS_CYCLE),  # Offsets from 0 to players - 1.
    pass_cycle_length=_INT,
    pass_count=_INT,  # 0 when the dealer names it.
    opening=_INT,
    first_trick_points=np.bool_,
    must_break_hearts=np.bool_,
    queen_breaks_hearts=np.bool_,
    hearts_instead_of_queen=np.bool_,
    misdeal=np.bool_,
    play_on_ties=np.bool_,
    dense=np.bool_,
    teams=np.bool_,
    sun=np.bool_,
    moon=_INT,
    no_tricks_bonus=_INT,
    target=_INT,
    deals=_INT,  # 0 for a match to the target.
    max_deals=_INT,
    reward=_INT,
    unpassable=_INT,
    rebate_count=_INT,
    rebate_from=(_INT, MAX_REBATES),
    rebate_to=(_INT, MAX_REBATES),
)

# What every seat knows. Whose turn it is stays out: it would tell who holds the lowest club.
PUBLIC = record_dtype(
    phase=_INT,
    deal_index=_INT,  # The place in the pass cycle.
    deals_played=_INT,
    dealer=_INT,
    pass_offset=_INT,
    pass_count=_INT,  # 0 on a deal with no pass, and until the dealer has named it.
    play_count=_INT,
    tricks_played=_INT,
    played=_INT,  # Every card played in this deal, the open trick included.
    trick=_INT,  # The cards of the open trick.
    trick_size=_INT,
    leader=_INT,  # Who led the open trick or leads the next; NONE before the first card.
    best_card=_INT,  # The card that is winning the open trick, and so of the suit led; or NONE.
    best_seat=_INT,
    hearts_broken=_INT,
    scores=BY_SEAT,  # Match totals from the deals scored so far.
    played_by=BY_SEAT,
    taken=BY_SEAT,  # The cards of the tricks won, by the seat or its partner.
    points=BY_SEAT,  # The points of those cards, before any moon or bonus for no tricks.
    voids=BY_SEAT,  # All 13 cards of each suit that the seat has failed to follow.
    plays=(np.int8, 56),  # Cards in the order played, then zeros. 56 leaves no padding.
)

STATE = record_dtype(
    public=PUBLIC,
    turn=_INT,
    legal=_INT,  # The actions open to the seat to move.
    hands=BY_SEAT,  # Without the cards already picked to pass.
    passed=BY_SEAT,
    received=BY_SEAT,
    paid=BY_SEAT,  # Points of this deal that dense rewards have paid for already.
    last_points=BY_SEAT,  # These three describe the deal scored last.
    last_shooter=_INT,
    last_queen_taker=_INT,
    closing_trick=(np.int8, MAX_SEATS),  # The last of the deal before this one, from its lead on.
    closing_leader=np.int8,
    closing_winner=np.int8,
    ending=_INT,
    stream=_INT,  # The key of this table's deals.
    episode=_INT,  # Matches started so far on that stream.
    redeals=_INT,  # Misdeals since the last deal was scored.
)

# What one seat knows, with seats counted clockwise from it: the viewer is always seat 0.
VIEW = record_dtype(
    public=PUBLIC,
    hand=_INT,
    passed=_INT,
    received=_INT,
    legal=_INT,  # Empty unless the viewer is to move.
)


@functools.cache
def _ctypes_mirror(dtype: np.dtype) -> Any:
    """Records are aligned as C aligns them. NumPy's mirror is packed, which Python deprecates."""
    if dtype.names is None:
        return np.ctypeslib.as_ctypes_type(dtype)
    fields = [(name, _ctypes_mirror(dtype[name])) for name in dtype.names]
    return type("Snapshot", (ctypes.Structure,), {"_fields_": fields})


def snapshot(records: np.ndarray) -> Any:
    """A copy of the first of some contiguous states or views, with fields of plain Python ints.

    Reading a field of it is dozens of times as quick as reading one of a NumPy record.
    """
    return _ctypes_mirror(records.dtype).from_buffer_copy(records)


def pack(rules: Rules, reward: str = "margin", dense: bool = False) -> np.ndarray:
    """The rules and the reward mode for kernels, as a shared array of one record: never write it.

    Kernels called from Python take arrays, as Numba dispatches much faster on those.
    """
    return _pack(rules, one_of("reward", reward, REWARDS), flag("dense", dense))


@functools.lru_cache(maxsize=256)
def _pack(rules: Rules, reward: str, dense: bool) -> np.ndarray:
    cycle = [offset % rules.players for offset in rules.pass_cycle]
    unit = 26 / rules.penalty_total  # Stored networks see `queens`, so its rounding must stay.
    rebates = [*rules.rebates] + [(0, 0)] * (MAX_REBATES - len(rules.rebates))
    converted = {
        "deck": to_set(rules.deck),
        "penalty_cards": to_set(card for card in rules.deck if rules.points[card] > 0),
        "penalty_count": sum(rules.points[card] > 0 for card in rules.deck),
        "bonus_cards": to_set(card for card in rules.deck if rules.points[card] < 0),
        "queens": to_set(card for card in rules.deck if rules.points[card] * unit >= 4),
        "pass_cycle": cycle + [0] * (MAX_PASS_CYCLE - len(cycle)),
        "pass_cycle_length": len(cycle),
        "pass_count": 0 if rules.pass_count == "dealer" else rules.pass_count,
        "opening": OPENINGS.index(rules.opening),
        "play_on_ties": rules.ties == "play_on",
        "moon": MOONS.index(rules.moon),
        "deals": rules.deals or 0,
        "reward": REWARDS.index(reward),
        "dense": dense,
        "unpassable": to_set(rules.unpassable),
        "rebate_count": len(rules.rebates),
        "rebate_from": [old for old, _ in rebates],
        "rebate_to": [new for _, new in rebates],
    }
    packed = np.zeros(1, PACKED_RULES)
    for name in PACKED_RULES.names or ():
        packed[name] = converted[name] if name in converted else getattr(rules, name)
    return packed
