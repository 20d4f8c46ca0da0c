"""The opponents' replies in one match, and what those with memory remember of it."""

from collections.abc import Sequence

import numpy as np

from hearts_env.arena.memory import State, checked_state, map_state
from hearts_env.arena.seating import draw_members, members_of
from hearts_env.engine.chance import TABLE_LUCK, derive
from hearts_env.finished_deals import closing_views, scored_by
from hearts_env.game import Game
from hearts_env.policies.base import Policy
from hearts_env.records import Record

States = dict[int, State]
"""By seat."""


class Opposition:
    """`opponents` sit from seat 1 on. A memory follows from the game's history alone, so it is
    right after a take-back, a resume or a move that failed."""

    def __init__(self, opponents: Sequence[Policy], game: Game, key: int) -> None:
        # By the shuffle, which a record keeps, so a resumed match meets the same members.
        luck, self._key = derive(derive(*game.shuffle), TABLE_LUCK), derive(key, game.shuffle[1])
        self.seated: dict[int, Policy] = {}
        for seat, (members, weights) in enumerate(map(members_of, opponents), 1):
            drawn = draw_members(weights, np.array([derive(luck, -seat)]))
            self.seated[seat] = members[drawn.item()]
        first = {
            seat: checked_state(policy.initial_state(1), 1, "initial_state")
            for seat, policy in self.seated.items()
            if policy.has_memory
        }
        self._actions: list[int] = []
        self._states = [first]
        """Before the first of `_actions`, and after each."""

    def reply(self, game: Game) -> int:
        """The action of the opponent to move."""
        if not self._states[0]:
            return self._choice(game, {})[0]
        self._catch_up(Record.from_game(game))
        action, states = self._choice(game, self._states[-1])
        self._note(game, action, states)
        return action

    def _catch_up(self, record: Record) -> None:
        """Forget what was not played after all, and live through what has not been seen."""
        actions = record.actions
        while self._actions != actions[: len(self._actions)]:
            del self._actions[-1], self._states[-1]
        game = record.replay(len(self._actions))
        for action in actions[len(self._actions) :]:
            states = self._states[-1]
            if game.turn in states:
                states = self._choice(game, states)[1]
            self._note(game, action, states)
            game.step(action)

    def _choice(self, game: Game, states: States) -> tuple[int, States]:
        seat, policy = game.turn, self.seated[game.turn]
        if len(game.legal_actions) == 1:
            return game.legal_actions[0], states
        # Noise by the move's number, so that hints and refused moves never change a reply.
        move = len(game.history) << 8 | len(game.history[-1].actions)
        asked = game.views(seat), np.array([derive(self._key, move)], np.int64)
        if seat not in states:
            return int(policy.choose(*asked)[0]), states
        actions, state = policy.choose_with(*asked, map_state(np.array, states[seat]))
        return int(actions[0]), states | {seat: _kept(state, "act", states[seat])}

    def _note(self, game: Game, action: int, states: States) -> None:
        """`action` is about to be taken."""
        rows, scored = scored_by(game.states, game.packed, np.array([action], np.int64))
        for seat, before in states.items() if len(rows) else ():
            view = closing_views(scored, game.packed, rows, np.array([seat]))
            after = self.seated[seat].see_deal(view, map_state(np.array, before))
            states = states | {seat: _kept(after, "end_deal", before)}
        self._actions.append(action)
        self._states.append(states)


def _kept(state: State, source: str, like: State) -> State:
    return map_state(np.array, checked_state(state, 1, source, like))
