"""A match as an OpenSpiel state, with chance in the open, and what each seat knows of it."""

import copy
import dataclasses
import functools
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pyspiel

from hearts_env.cards import ACTION_NAMES, CARD_NAMES, NAME_PASS_OF_ONE, from_set, set_names
from hearts_env.engine.encoding.vector import observation_blocks, observation_size
from hearts_env.engine.sampling.deal_odds import next_card_odds
from hearts_env.engine.state import PHASES, State, snapshot
from hearts_env.engine.step import DEAL_SCORED, DEALT, ENDED
from hearts_env.errors import HeartsError, IllegalActionError, whole_number
from hearts_env.game import Game
from hearts_env.policies.sampler import deal_log, sample_states
from hearts_env.rules import MAX_PASS, Rules

CHANCE, TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)


def view_line(views: np.ndarray, picks: Sequence[int], players: int) -> str:
    """One VIEW [1] as text, with seats counted from the viewer, who passed `picks` in order."""
    view = snapshot(views)
    public = view.public
    played_by = public.played_by[:players]
    plays = (
        f"{seat}:{CARD_NAMES[card]}"
        for card in public.plays[: public.play_count]
        for seat, cards in enumerate(played_by)
        if cards >> card & 1
    )
    parts = {
        "phase": PHASES[public.phase],
        "dealer": str(public.dealer),
        "deal_index": str(public.deal_index),
        "totals": " ".join(map(str, public.scores[:players])),
        "pass_count": str(public.pass_count or ""),
        "passed": " ".join(CARD_NAMES[card] for card in picks),
        "received": " ".join(set_names(view.received)),
        "hand": " ".join(set_names(view.hand)),
        "plays": " ".join(plays),
    }
    return "; ".join(f"{name} {text}" for name, text in parts.items() if text)


def state_key(seat: int, seen: str) -> str:
    return f"seat {seat}: {seen}"


@dataclasses.dataclass
class Moment:
    """All of a state. It never changes, so clones share it."""

    rules: Rules
    reward: str
    dealer: int | None
    """The first deal's, like `deal_index`. None until chance has chosen."""
    deal_index: int | None
    returns: tuple[float, ...]
    memories: tuple[str, ...]
    """What each seat saw of the deals before this one."""
    game: Any = None
    """A `Game`, once the dealer and the pass are chosen. While dealing, its cards mean nothing."""
    hands: tuple[int, ...] | None = None
    """The cards dealt so far, while the dealing lasts."""
    player: int = CHANCE

    def __deepcopy__(self, memo: dict[int, Any]) -> "Moment":
        return self

    @classmethod
    def first(cls, rules: Rules, reward: str, dealer: int | None) -> "Moment":
        deal_index = None if rules.deals == 1 and len(rules.pass_cycle) > 1 else 0
        nothing = (0.0,) * rules.players, ("",) * rules.players
        return cls(rules, reward, dealer, deal_index, *nothing)._seated()

    @functools.cached_property
    def draw(self) -> tuple[str, list[tuple[int, float]]]:
        """What chance decides now, and its outcomes with their probabilities."""
        if self.hands is not None:
            card, odds = next_card_odds(self.hands, self.game.history[-1].deal_index, self.rules)
            return f"{CARD_NAMES[card]} to seat", odds
        name, count = "dealer", self.rules.players
        if self.dealer is not None:
            name, count = "deal_index", len(self.rules.pass_cycle)
        return name, [(outcome, 1 / count) for outcome in range(count)]

    def after(self, action: int) -> "Moment":
        if self.player != CHANCE:
            return self._after_move(action)
        name, odds = self.draw
        if action not in dict(odds):
            raise IllegalActionError(f"Chance cannot choose '{name} {action}'.")
        if self.hands is None:
            return self._with(**{name: action})._seated()
        hands = list(self.hands)
        hands[action] |= 1 << CARD_NAMES.index(name[:2])
        if sum(hand.bit_count() for hand in hands) < len(self.rules.deck):
            return self._with(hands=tuple(hands))
        game = copy.deepcopy(self.game)
        game.set_hand_sets(hands)
        return self._with(game=game, hands=None, player=game.turn)

    def picks(self, seat: int) -> list[int]:
        """The cards that a seat has picked to pass, in order. A view has only their set."""
        passed = int(self.game.states["passed"][0, seat])
        actions = self.game.history[-1].actions if passed else []
        return [action for action in actions if passed >> action & 1][: passed.bit_count()]

    def seen_by(self, seat: int) -> str:
        return view_line(self.game.views(seat), self.picks(seat), self.rules.players)

    def _with(self, **changes: Any) -> "Moment":
        changed = object.__new__(Moment)
        changed.__dict__ = vars(self) | changes
        vars(changed).pop("draw", None)
        return changed

    def _seated(self) -> "Moment":
        if self.dealer is None or self.deal_index is None:
            return self
        options = {"dealer": self.dealer, "deal_index": self.deal_index}
        game = Game(self.rules, seed=0, options=options, reward=self.reward)
        return self._with(game=game, hands=(0,) * self.rules.players)

    def _after_move(self, action: int) -> "Moment":
        game, seats = copy.deepcopy(self.game), range(self.rules.players)
        if not (events := game.step(action)):
            return self._with(game=game, player=game.turn)
        returns = tuple((game.rewards + self.returns).tolist())
        if events & ENDED and not events & DEALT:
            return self._with(game=game, returns=returns, player=TERMINAL)
        # The engine has dealt again, so the last action is in no view. A misdeal's is a secret.
        ends = [ACTION_NAMES[action] if events & DEAL_SCORED else "misdeal"] * len(seats)
        if not events & DEAL_SCORED:
            ends[self.player] = f"{ACTION_NAMES[action]} misdeal"
        memories = tuple(
            f"{self.memories[seat]}{self.seen_by(seat)}; then {ends[seat]}\n" for seat in seats
        )
        player = TERMINAL if events & ENDED else CHANCE
        hands = (0,) * len(seats)
        return self._with(game=game, returns=returns, memories=memories, hands=hands, player=player)

    @property
    def cards_are_out(self) -> bool:
        return self.game is not None and self.hands is None


class HeartsState(pyspiel.State):
    """A player's actions are ours. Chance names a dealer, a place in the pass cycle, or a seat."""

    def __init__(self, game: Any, moment: Moment) -> None:
        super().__init__(game)
        self.moment = moment

    def current_player(self) -> int:
        return self.moment.player

    def is_terminal(self) -> bool:
        return self.moment.player == TERMINAL

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return list(self.moment.draw[1])

    def returns(self) -> list[float]:
        return list(self.moment.returns) if self.is_terminal() else [0.0] * self.num_players()

    def resample_from_infostate(self, player_id: int, sampler: Callable[[], float]) -> Any:
        """A state that the player to move cannot tell from this one, with the deal drawn afresh."""
        if player_id != self.moment.player or player_id < 0:
            raise HeartsError("A deal can be resampled only for the player to move.")
        moment, chance = self.moment, random.Random(sampler())
        state = self.get_game().new_initial_state()
        this_deal = len(moment.rules.deck) + len(moment.game.history[-1].actions)
        for action in self.history()[:-this_deal]:
            state.apply_action(action)
        noise = np.array([chance.getrandbits(63)])
        table = sample_states(moment.game.views(player_id), moment.rules, 1, noise)[0, 0]
        for action in state.actions_to(table, player_id, moment.picks(player_id), chance):
            state.apply_action(action)
        return state

    def actions_to(
        self, table: State, viewer: int, picks: Sequence[int], chance: random.Random
    ) -> Iterator[int]:
        """The way from before the dealing to a table sampled for `viewer`, who passed `picks`.

        Apply each action before taking the next.
        """
        rules, public = self.moment.rules, table.public
        places = [(seat - viewer) % rules.players for seat in range(rules.players)]
        dealt = deal_log(table, rules).hands
        while self.is_chance_node():
            card = CARD_NAMES.index(self.moment.draw[0][:2])
            yield next(seat for seat, place in enumerate(places) if dealt[place] >> card & 1)
        if self.moment.game.phase == "pass_count" and public.pass_count:
            yield NAME_PASS_OF_ONE + int(public.pass_count) - 1
        own = list(picks)
        while self.moment.game.phase == "pass" and (own or self.moment.player != viewer):
            # Until the cards change hands, the table does not say what the others picked.
            passed, legal = int(table.passed[places[self.moment.player]]), self.legal_actions()
            fitting = set(from_set(passed)).intersection(legal) or legal
            yield own.pop(0) if self.moment.player == viewer else chance.choice(sorted(fitting))
        yield from public.plays[: public.play_count].tolist()

    def _legal_actions(self, player: int) -> list[int]:
        return self.moment.game.legal_actions

    def _apply_action(self, action: int) -> None:
        self.moment = self.moment.after(action)

    def _action_to_string(self, player: int, action: int) -> str:
        if player != CHANCE:
            return ACTION_NAMES[action]
        return f"{self.moment.draw[0] if self.is_chance_node() else 'chance'} {action}"

    def __str__(self) -> str:
        moment, seats = self.moment, range(self.num_players())
        if moment.cards_are_out:
            return "\n".join(state_key(seat, moment.seen_by(seat)) for seat in seats)
        hands = " | ".join(" ".join(set_names(hand)) for hand in moment.hands or ())
        return f"after {self.move_number()} actions: dealing {hands}"


class SeatObserver:
    """A seat's number and its view. With `recall`, also the order of its picks, and earlier deals.

    The tensor has no room for earlier deals. While cards are dealt, nobody looks at them.
    """

    def __init__(self, rules: Rules, recall: bool) -> None:
        self.recall, size = recall, observation_size(rules.players)
        blocks = observation_blocks(rules.players) | {"seat": slice(size, size + rules.players)}
        if recall:
            blocks["pass_order"] = slice(blocks["seat"].stop, blocks["seat"].stop + 52)
        self.tensor = np.zeros(max(block.stop for block in blocks.values()), np.float32)
        self.dict = {name: self.tensor[block] for name, block in blocks.items()}

    def set_from(self, state: HeartsState, player: int) -> None:
        player = whole_number("player", player, 0, state.num_players() - 1)
        self.tensor.fill(0)
        self.dict["seat"][player] = 1
        if state.moment.cards_are_out:
            observation = state.moment.game.observe(player)["observation"]
            self.tensor[: len(observation)] = observation
            for place, card in enumerate(state.moment.picks(player) if self.recall else ()):
                self.dict["pass_order"][card] = (place + 1) / MAX_PASS

    def string_from(self, state: HeartsState, player: int) -> str:
        moment = state.moment
        now = moment.seen_by(player) if moment.cards_are_out else "dealing"
        return state_key(player, moment.memories[player] + now if self.recall else now)
