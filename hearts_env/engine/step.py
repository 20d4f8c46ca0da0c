"""One action, from the seat's choice to the next seat's turn."""

import numpy as np

from hearts_env.cards import MOON_ADD, NAME_PASS_OF_ONE
from hearts_env.engine.bits import bit, lowest
from hearts_env.engine.deal import deal, pick_to_pass
from hearts_env.engine.jit import inline_kernel, kernel
from hearts_env.engine.play import legal_actions, note_play, player_of
from hearts_env.engine.scoring import forfeit_reward, moon_shooter, pay, score_deal
from hearts_env.engine.state import (
    ADD_MOON,
    CHOOSE_MOON,
    CHOOSING_MOON,
    NAMING_PASS,
    NONE,
    OVER,
    PASSING,
    PLAYING,
    RUNNING,
    SCORED,
    SUBTRACT_MOON,
    TERMINATED,
    PackedRules,
    State,
)

# What a step did, as bits.
PAID, DEAL_SCORED, DEALT, ENDED = 1, 2, 4, 8


@kernel
def is_legal(state: State, action: int) -> bool:
    return 0 <= action < 63 and state.legal & bit(action) != 0


@inline_kernel
def forced_action(state: State) -> int:
    """The one legal action; NONE if the seat to move has a choice, or no seat is to move."""
    return lowest(state.legal) if state.legal and not state.legal & state.legal - 1 else NONE


@inline_kernel
def apply_action(state: State, rules: PackedRules, action: int) -> bool:
    """Take a legal action within the deal, whose last action leaves the phase SCORED.

    Returns whether the action led to a misdeal, and so to new hands.
    """
    public = state.public
    misdealt = False
    if public.phase == PLAYING:
        state.hands[state.turn] ^= bit(action)
        state.turn = note_play(public, rules, state.turn, action)
        if public.tricks_played == rules.hand_size:
            shooter = moon_shooter(public, rules)
            if shooter != NONE and rules.moon == CHOOSE_MOON:
                public.phase = CHOOSING_MOON
                state.turn = shooter
            else:
                score_deal(state, rules, rules.moon)
    elif public.phase == PASSING:
        misdealt = pick_to_pass(state, rules, action)
    elif public.phase == NAMING_PASS:
        public.pass_count = action - NAME_PASS_OF_ONE + 1
        public.phase = PASSING
        state.turn = 0
    else:
        score_deal(state, rules, ADD_MOON if action == MOON_ADD else SUBTRACT_MOON)
    state.legal = legal_actions(public, rules, state.hands[state.turn])
    return misdealt


@inline_kernel
def step(state: State, rules: PackedRules, action: int, rewards: np.ndarray) -> int:
    """Take a legal action, add what it pays to `rewards` [players], and deal on if the match does.

    Returns what happened: PAID, DEAL_SCORED, DEALT and ENDED as bits.
    """
    public = state.public
    tricks_before = public.tricks_played
    if apply_action(state, rules, action):
        return DEALT if state.ending == RUNNING else DEALT | ENDED
    if public.phase == SCORED:
        return close_deal(state, rules, rewards)
    if rules.dense and public.tricks_played > tricks_before:
        pay(state, rules, rewards)
        return PAID
    return 0


@kernel
def close_deal(state: State, rules: PackedRules, rewards: np.ndarray) -> int:
    """Pay for a SCORED deal, and deal on if the match does. Returns the events, as `step` does."""
    public = state.public
    pay(state, rules, rewards)
    if state.ending != RUNNING:
        public.phase = OVER
        return PAID | DEAL_SCORED | ENDED
    lead = public.play_count - rules.players
    for place in range(rules.players):
        state.closing_trick[place] = public.plays[lead + place]
    state.closing_leader = player_of(public, rules, public.plays[lead])
    state.closing_winner = public.leader
    public.deal_index = (public.deal_index + 1) % rules.pass_cycle_length
    public.dealer = (public.dealer + 1) % rules.players
    state.redeals = 0
    deal(state, rules)
    return PAID | DEAL_SCORED | DEALT


@kernel
def forfeit(state: State, rules: PackedRules, rewards: np.ndarray) -> None:
    """End the match because the seat to move broke a rule, and charge it in `rewards`."""
    rewards[state.turn] += forfeit_reward(state, rules, state.turn)
    state.public.phase = OVER
    state.ending = TERMINATED
    state.last_shooter = NONE  # An earlier moon must not pass for one that was left unscored.
    state.legal = 0
