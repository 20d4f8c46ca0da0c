"""Tables at which one seat plays against opponents: the core of every single-agent interface."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hearts_env.actions import ILLEGAL_MODES, action_array
from hearts_env.arena.host import Arena
from hearts_env.arena.seating import Seating
from hearts_env.engine.batch import copy_records, new_scratch, new_tables
from hearts_env.engine.chance import key_from_seed
from hearts_env.engine.explain import why_illegal
from hearts_env.engine.jit import Shortcut
from hearts_env.engine.state import NONE, RUNNING, pack
from hearts_env.engine.step import DEAL_SCORED
from hearts_env.envs import learner, spaces
from hearts_env.envs.opponents import Opponents
from hearts_env.errors import (
    HeartsError,
    IllegalActionError,
    as_integer,
    flag,
    one_of,
    whole_number,
)
from hearts_env.finished_deals import RewardFunction, closing_views, own_rewards, split_reward
from hearts_env.observations import DTYPES, TAGS, VECTOR, array_form, observations_from, row_size
from hearts_env.positions import start_match_with
from hearts_env.render.renderer import Renderer
from hearts_env.rules import RulesLike, resolve_rules
from hearts_env.tables import MAX_TABLES, TABLES_PER_THREAD
from hearts_env.util.recycling import Recycler
from hearts_env.util.threads import split_rows, thread_count

Seeds = int | Sequence[int | None] | np.ndarray | None

MASK_WARNING = (
    "An illegal action has forfeited an episode, for a reward below any that playing on could "
    "bring. Choose only actions whose mask is 1: it is in observation['action_mask'], "
    "info['action_mask'] and action_masks(). With illegal='raise' you see which rule was broken."
)

_start_episodes = Shortcut(learner.start_episodes)
_first_refused = Shortcut(learner.first_refused)
_step_learners = {form: Shortcut(learner.step_learners) for form in DTYPES}
_report_learners = {form: Shortcut(learner.report_learners) for form in DTYPES}
_fill_masks = Shortcut(learner.fill_masks)
_INT8, _INT64, _BOOL = map(np.dtype, (np.int8, np.int64, np.bool_))


class Sight(NamedTuple):
    """What learners are shown, one row a table."""

    observation: np.ndarray
    action_mask: np.ndarray
    scores: np.ndarray
    seat: np.ndarray
    forfeit: np.ndarray


def rows_where(chosen: np.ndarray) -> np.ndarray:
    """The true places of bool [tables], as the int64 that the kernels were compiled for."""
    return chosen.nonzero()[0].astype(_INT64, copy=False)


def _key(seed: Any) -> int:
    """Gymnasium's seeds may be of any size, and those that it draws itself have 128 bits."""
    if (number := as_integer(seed)) is not None and number >= 2**64:
        seed = np.random.SeedSequence(number).generate_state(1, np.uint64).item()
    return key_from_seed(seed)


class OneSeatTables:
    """docs/gymnasium.md describes the arguments."""

    def __init__(
        self,
        tables: int,
        rules: RulesLike = "standard",
        *,
        opponents: Any = "heuristic",
        seat: int | None = None,
        observation: str = VECTOR,
        flat: bool = False,
        reward: str | RewardFunction = "margin",
        dense: bool = False,
        finished_deals: bool = False,
        illegal: str | None = None,
        render_mode: str | None = None,
        show_all: bool = False,
        threads: int | None = None,
        **overrides: Any,
    ) -> None:
        tables = whole_number("num_envs", tables, 1, MAX_TABLES)
        self.rules = rules = resolve_rules(rules, **overrides)
        usual = "raise" if callable(reward) else "forfeit"
        self.illegal = one_of("illegal", usual if illegal is None else illegal, ILLEGAL_MODES)
        reward, self._own_reward = split_reward(reward, dense, self.illegal == "forfeit")
        self.packed = pack(rules, reward, dense)
        self._shows_deals = flag("finished_deals", finished_deals)
        self._finished: tuple[np.ndarray, ...] = ()
        """The rows at which the last step finished a deal, and their learners' observations."""
        self.flat = flat = flag("flat", flat)
        self.renderer = Renderer(render_mode, flag("show_all", show_all))
        self.form = array_form(observation)
        self.tag = TAGS[self.form]
        self.observation_size = row_size(self.form, rules)
        self.observation_dtype = DTYPES[self.form]
        self.action_count = rules.action_count
        self.observation_space = spaces.observation_space(rules, self.form, flat)
        self.action_space = spaces.action_space(rules)
        self.scratch = new_scratch()
        self._all_rows = np.arange(tables, dtype=np.int64)
        self._observations = Recycler((tables, self.observation_size), self.observation_dtype)
        self._seat = NONE if seat is None else whole_number("seat", seat, 0, rules.players - 1)
        self._threads = thread_count(threads)
        self._ready = self._warned = False
        self.opponents = Opponents(opponents, rules)
        self.states, nobody = new_tables(tables, key_from_seed(None)), np.full(rules.players, NONE)
        self.arena = Arena(self.states, self.packed, Seating(nobody, self.opponents.policies))
        self.arena.role, self._unread = "Opponent", self._new_outcomes()
        self._note_needs()

    def set_opponents(self, opponents: Any) -> None:
        """Each table meets these from its next episode on."""
        self.opponents.line_up(opponents, self.arena.tables["players"][:, : self.rules.players])
        self.arena.admit(self.opponents.policies)
        self._note_needs()

    def reset(
        self,
        seed: Seeds = None,
        options: Mapping[str, Any] | None = None,
        rows: np.ndarray | None = None,
    ) -> None:
        """Start episodes at all tables, or at `rows`. Bad input changes nothing."""
        if rows is None:
            rows = self._all_rows
        else:
            self._require_reset()
        if seed is not None or options:
            states = self._seeded(seed)
            for row in rows.tolist() if options else ():
                start_match_with(states[row : row + 1], self.rules, self.packed, options)
            self.states[rows] = states[rows]
        self._start(rows, already_dealt=bool(options))

    def step(self, actions: Any) -> tuple[Sight, np.ndarray, np.ndarray, np.ndarray]:
        """Act and play up to the learners' next turns: the sight, rewards, terminated, truncated.

        A table that had finished ignores its action and starts its next episode.
        """
        self._require_reset()
        tables = len(self.states)
        actions = action_array(actions, tables)
        if _first_refused.call(self.states, actions, 0) != NONE:
            self._refuse_or_warn(actions)
        sight, outcomes, opponents = self._new_sight(), self._new_outcomes(), self.opponents
        out = sight + outcomes
        arguments = (self.arena.players, opponents.lineup, self._seat, actions, self.tag, out)
        self._on_threads(
            _step_learners[self.form].call, self._all_rows, arguments, opponents.tables_per_thread
        )
        if self.needs_python:
            self._finished = ()
            self._finish_in_python()
            self._report(self._all_rows, sight, outcomes)
        return sight, *outcomes

    def restart(self, rows: np.ndarray, sight: Sight) -> Sight:
        """Start the next episodes at `rows`, and show them in `sight`. Returns what it showed."""
        replaced = Sight._make([part.take(rows, 0) for part in sight])
        self._start(rows)
        self._report(rows, sight, self._unread)
        return replaced

    def observe(self) -> Sight:
        sight = self._new_sight()
        self._report(self._all_rows, sight, self._unread)
        return sight

    def extra_infos(self) -> dict[str, np.ndarray]:
        """What only some settings add to the infos, with a row for each table."""
        infos: dict[str, np.ndarray] = {}
        if self.opponents.has_populations:
            seated = self.arena.tables["players"][:, : self.rules.players]
            infos["members"] = np.array(self.opponents.places, np.int64)[seated]
        if self._shows_deals:
            infos["deal_over"] = np.zeros(tables := len(self.states), _BOOL)
            infos["finished_deal"] = np.zeros(
                (tables, self.observation_size), self.observation_dtype
            )
            if self._finished:
                rows, seen = self._finished
                infos["deal_over"][rows], infos["finished_deal"][rows] = True, seen
        return infos

    def finished_rows(self) -> np.ndarray:
        return rows_where(self.states["ending"] != RUNNING)

    def in_space(self, observation: np.ndarray, mask: np.ndarray) -> Any:
        """One observation or a batch, in the form that `observation_space` declares."""
        return observation if self.flat else {"observation": observation, "action_mask": mask}

    def each_in_space(self, sight: Sight) -> list[Any]:
        if self.flat:
            return list(sight.observation)
        rows = zip(sight.observation, sight.action_mask, strict=False)
        return [{"observation": observation, "action_mask": mask} for observation, mask in rows]

    def action_masks(self) -> np.ndarray:
        self._require_reset()
        masks = np.empty((len(self.states), self.action_count), _INT8)
        _fill_masks.call(self.states, masks)
        return masks.view(_BOOL)

    def render(self, row: int) -> Any:
        self._require_reset()
        viewer = int(self.arena.tables["caller"][row])
        return self.renderer.render(self.states[row:], self.rules, viewer)

    def close(self) -> None:
        self.renderer.close()
        self.opponents.close()

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields, states=fields["arena"].states, scratch=new_scratch())
        self._unread = self._new_outcomes()

    def _seeded(self, seed: Seeds) -> np.ndarray:
        """New states on the streams of one seed for all tables, or of one seed for each."""
        if seed is None:
            return copy_records(self.states)
        seed = seed.tolist() if isinstance(seed, np.ndarray) else seed
        if not isinstance(seed, list | tuple | range):
            return new_tables(len(self.states), _key(seed))
        if len(seed) != len(self.states):
            raise HeartsError(f"Give one seed or {len(self.states)}, not {len(seed)}.")
        states = copy_records(self.states)
        for row, own_seed in enumerate(seed):
            if own_seed is not None:
                states[row] = new_tables(1, _key(own_seed))[0]
        return states

    def _start(self, rows: np.ndarray, already_dealt: bool = False) -> None:
        if self._finished:  # The new episodes have none.
            kept = ~np.isin(self._finished[0], rows)
            self._finished = tuple(part[kept] for part in self._finished)
        opponents = self.opponents
        seats = (self.arena.players, opponents.lineup, self._seat, already_dealt)
        self._on_threads(_start_episodes.call, rows, seats, opponents.tables_per_thread)
        self._finish_in_python()

    def _new_sight(self) -> Sight:
        tables = len(self.states)
        arrays = (
            self._observations.empty(),
            np.empty((tables, self.action_count), _INT8),
            np.empty((tables, self.rules.players), _INT64),
            np.empty(tables, _INT64),
            np.empty(tables, _BOOL),
        )
        return tuple.__new__(Sight, arrays)  # Sight's own constructor is a Python function.

    def _new_outcomes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Room for the rewards, terminated and truncated."""
        tables = len(self.states)
        return np.empty(tables), np.empty(tables, _BOOL), np.empty(tables, _BOOL)

    def _report(self, rows: np.ndarray, sight: Sight, outcomes: tuple[np.ndarray, ...]) -> None:
        self._on_threads(_report_learners[self.form].call, rows, (self.tag, sight + outcomes))

    def _on_threads(
        self,
        kernel: Callable[..., None],
        rows: np.ndarray,
        rest: tuple,
        per_thread: int = TABLES_PER_THREAD,
    ) -> None:
        """Call a kernel of `learner` on `rows`, with the `rest` of its arguments."""
        if self._threads == 1 or len(rows) < 2 * per_thread:
            kernel(self.states, self.arena.tables, self.packed, self.scratch, rows, *rest)
            return

        def work(part: slice) -> None:
            kernel(self.states, self.arena.tables, self.packed, new_scratch(), rows[part], *rest)

        split_rows(work, len(rows), min(self._threads, len(rows) // per_thread))

    def _note_needs(self) -> None:
        self._watching = self._shows_deals or bool(self._own_reward) or self.arena.has_memories
        self.needs_python = self._watching or self.arena.has_guests
        self.has_extra_infos = self._shows_deals or self.opponents.has_populations
        self.arena.tables["stops"] = DEAL_SCORED * self._watching

    def _finish_in_python(self) -> None:
        """Ask the guests, and attend to finished deals, until it is each learner's turn."""
        self._ready, arena = False, self.arena  # An error may leave a table at an opponent's turn.
        if self._watching:
            # A learner plays in every deal, so no step finishes two at one table.
            for rows, rewards in [paid for _ in arena.deals() if (paid := self._attend())]:
                arena.tables["rewards"][rows, : self.rules.players] = rewards
        elif arena.has_guests:
            arena.play()
        self._ready = True

    def _attend(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Keep the deals just scored. Returns their rows and rewards, if a function gives those."""
        if not len(rows := self.arena.scored_rows()):
            return None
        if self._shows_deals:
            views = closing_views(self.states, self.packed, rows, self.arena.tables["caller"][rows])
            self._finished = rows, observations_from(views, self.rules, self.form)[0]
        own = self._own_reward
        return own and (rows, own_rewards(own, self.states.take(rows), self.rules.players))

    def _refuse_or_warn(self, actions: np.ndarray) -> None:
        forfeitable = self.action_count if self.illegal == "forfeit" else 0
        if (row := _first_refused.call(self.states, actions, forfeitable)) != NONE:
            reason = why_illegal(self.states[row], self.packed, int(actions[row]))
            raise IllegalActionError(f"Table {row}: {reason}" if len(actions) > 1 else reason)
        if not self._warned:
            # One text from one line, so that Python shows it once however many environments warn.
            warnings.warn(MASK_WARNING, stacklevel=1)
            self._warned = True

    def _require_reset(self) -> None:
        if not self._ready:
            raise HeartsError("Call reset() first.")
