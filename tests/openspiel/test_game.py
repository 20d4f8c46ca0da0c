import collections
import json
import pickle
import random

import pytest

pytest.importorskip("pyspiel")

import numpy as np
import pyspiel
from open_spiel.python import policy as spiel_policy
from open_spiel.python import rl_environment
from open_spiel.python.algorithms import cfr, generate_playthrough, ismcts, mcts
from open_spiel.python.algorithms.exploitability import nash_conv

from hearts_env import Game, HeartsError, Rules
from hearts_env.evaluation.exact import exploitability
from hearts_env.openspiel import from_openspiel_policy, load_game, to_openspiel_policy
from hearts_env.rules import PRESETS
from tests.small_games import deck_of, tilted
from tests.support import random_rules

TINY = deck_of("2C 3C 2H JS QS KS")
ONE_CARD = deck_of("2C 3C QS KS", players=4, teams=True, pass_cycle=(1, 2, 0), pass_count=1)


def walk(game, seed):
    """One state as it goes through a random match, before each player's action and at the end."""
    chance, state = random.Random(seed), game.new_initial_state()
    while not state.is_terminal():
        if state.is_chance_node():
            state.apply_action(chance.choices(*zip(*state.chance_outcomes(), strict=True))[0])
        else:
            yield state
            state.apply_action(chance.choice(state.legal_actions()))
    yield state


def known_to(seat, state):
    return state.information_state_string(seat), tuple(state.information_state_tensor(seat))


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_passes_openspiels_own_test(name):
    game = pyspiel.load_game("hearts_env", {"rules": f"{name}; max_deals: 2"})
    pyspiel.random_sim_test(game, num_sims=1, serialize=True, verbose=False)


@pytest.mark.parametrize("seed", range(24))
def test_any_rules_pass_openspiels_own_test_and_survive_the_games_string(seed):
    rules = random_rules(seed, max_deals=2)
    game = load_game(rules, reward=("margin", "points", "win")[seed % 3])
    assert pyspiel.load_game(str(game)).rules == pickle.loads(pickle.dumps(game)).rules == rules
    pyspiel.random_sim_test(game, num_sims=1, serialize=True, verbose=False)


@pytest.mark.parametrize(
    "text",
    [
        "Mini; moon=off; pass_cycle=1,-1",
        "mini;moon:off;pass_cycle:1 -1;",
        json.dumps({"preset": "mini", "moon": "off", "pass_cycle": [1, -1]}),
    ],
)
def test_house_rules_can_be_typed_in_several_ways(text):
    rules = Rules.preset("mini", moon="off", pass_cycle=(1, -1))
    assert pyspiel.load_game("hearts_env", {"rules": text}).rules == rules


@pytest.mark.parametrize("text", ["mimi", "mini;moon", "mini;moon:blue", "{moon"])
def test_bad_rules_are_named(text):
    with pytest.raises(HeartsError, match=r"mimi|moon"):
        pyspiel.load_game("hearts_env", {"rules": text})


@pytest.mark.parametrize("seed", range(12))
def test_a_match_is_the_one_that_a_game_plays_with_the_same_cards(seed):
    rules, ours, paid, latest = random_rules(seed), None, 0, None
    for state in walk(load_game(rules), seed):
        if ours is None:
            drawn = state.history()[1] if rules.deals == 1 and len(rules.pass_cycle) > 1 else 0
            ours = Game(rules, options={"dealer": state.history()[0], "deal_index": drawn})
        else:
            ours.step(state.history()[latest])
            paid += ours.rewards
        if state.is_terminal():
            break
        if not ours.history[-1].actions:
            hands = [state.observation_tensor(seat)[:52] for seat in range(rules.players)]
            ours.set_hands([np.flatnonzero(hand).tolist() for hand in hands])
        assert (state.current_player(), state.legal_actions()) == (ours.turn, ours.legal_actions)
        seat, latest = state.move_number() % rules.players, state.move_number()
        expected = [*ours.observe(seat)["observation"], *np.eye(rules.players)[seat]]
        assert state.observation_tensor(seat) == expected
    assert ours.over and state.returns() == pytest.approx(paid.tolist())


def test_an_information_state_is_the_view_and_the_seats_own_actions_no_more_and_no_less():
    game = load_game(deck_of("2C 3C 2H JS QS KS", pass_cycle=(1,), pass_count=2))
    seen = set()
    for seed in range(150):
        for state in walk(game, seed):
            for seat in range(3):
                own = tuple(move.action for move in state.full_history() if move.player == seat)
                view = state.moment.game.views(seat)
                view["legal"] = 0
                seen.add((*known_to(seat, state), (seat, view.tobytes(), own)))
    assert all(len(set(column)) == len(seen) for column in zip(*seen, strict=True))


def test_a_seat_recalls_earlier_deals_but_not_what_others_passed_in_them():
    game = load_game(TINY, pass_cycle=(1,), pass_count=1, misdeal=True, deals=2)
    assert not game.get_type().provides_information_state_tensor
    pasts, misdeals = collections.defaultdict(set), 0
    for seed in range(100):
        for state in walk(game, seed):
            own = tuple(move.action for move in state.full_history() if move.player == 0)
            pasts[state.information_state_string(0)].add(own)
        ends = [line for line in state.information_state_string(0).split("\n") if "misdeal" in line]
        assert all(line.endswith("then misdeal") for line in ends)
        misdeals += len(ends)
    assert misdeals and all(len(own) == 1 for own in pasts.values())


def test_chance_deals_every_deal_but_the_misdeals_equally_often():
    def deals(state, chance):
        if not state.is_chance_node():
            return [chance]
        outcomes = state.chance_outcomes()
        return [p for outcome, odds in outcomes for p in deals(state.child(outcome), chance * odds)]

    for misdeal, count in [(False, 90), (True, 72)]:  # 18 put 2H and QS in one hand.
        game = load_game(TINY, misdeal=misdeal, dealer=0)
        assert deals(game.new_initial_state(), 1) == pytest.approx([1 / count] * count)


def test_an_illegal_action_changes_nothing():
    state = load_game("mini").new_initial_state()
    for _ in range(11):
        before = str(state), state.history()
        with pytest.raises(HeartsError):
            state.apply_action(13)
        assert (str(state), state.history()) == before
        state.apply_action(state.legal_actions()[0])


@pytest.mark.parametrize("seed", range(16))
def test_a_resampled_state_looks_the_same_to_the_mover(seed):
    rules, changed = random_rules(seed, max_deals=2), 0
    sampler = random.Random(seed).random
    for state in walk(load_game(rules), seed):
        if not state.is_terminal() and (state.move_number() % 5 == 0 or not changed):
            twin = state.resample_from_infostate(seat := state.current_player(), sampler)
            assert known_to(seat, twin) == known_to(seat, state)
            assert (twin.current_player(), twin.legal_actions()) == (seat, state.legal_actions())
            changed += str(twin) != str(state)
    assert changed


@pytest.mark.parametrize("rules", ["mini", "omnibus;deals:1", "mini;deals:2;pass_cycle:1"])
def test_openspiel_writes_a_playthrough_and_replays_it(rules, tmp_path):
    generate_playthrough.flags.FLAGS.mark_as_parsed()
    text = generate_playthrough.playthrough(f"hearts_env(rules={rules})", None, seed=0)
    assert "IsTerminal() = True" in text and "PublicObservationString" not in text
    (path := tmp_path / "playthrough.txt").write_text(text, encoding="utf-8")
    assert generate_playthrough.replay(str(path)) == (text, text)


def test_openspiels_search_and_rl_environment_run():
    game = load_game("mini", pass_cycle=[1], pass_count=1)
    bot = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(), 2.0, 10)
    for state in walk(game, 0):
        assert state.is_terminal() or bot.step(state) in state.legal_actions()
    env = rl_environment.Environment(game)
    step = env.reset()
    while not step.last():
        step = env.step(step.observations["legal_actions"][step.current_player()][:1])
    assert any(step.rewards) and sum(step.rewards) == 0


@pytest.mark.parametrize(
    ("rules", "dealer", "name"),
    [
        (TINY, None, "random"),
        (TINY, 0, "tilted"),
        (TINY.replace(opening="lowest_club", moon="choose", rebates={13: 2}), 0, "tilted"),
        (TINY.replace(misdeal=True, sun=True, no_tricks_bonus=-5), 1, "heuristic"),
        (TINY.replace(pass_cycle=(1, 0), pass_count=1), 2, "heuristic"),
        (TINY.replace(pass_cycle=(-1,), pass_count=2, unpassable="QS 2C"), 0, "tilted"),
        (ONE_CARD.replace(moon="choose"), None, "tilted"),
    ],
)
def test_openspiels_nash_conv_agrees_with_ours(rules, dealer, name):
    game, policy = load_game(rules, dealer=dealer), tilted(rules) if name == "tilted" else name
    theirs = nash_conv(game, to_openspiel_policy(game, policy))
    assert exploitability(policy, rules) == pytest.approx(theirs, abs=1e-9)


def test_a_policy_from_cfr_is_as_exploitable_here_as_there():
    game = load_game(TINY, dealer=1)
    python, compiled = cfr.CFRPlusSolver(game), pyspiel.CFRPlusSolver(game)
    for _ in range(3):
        python.evaluate_and_update_policy()
        compiled.evaluate_and_update_policy()
    theirs = nash_conv(game, python.average_policy())
    assert 0 < theirs < exploitability("random", TINY) / 2
    tables = python.average_policy(), compiled.tabular_average_policy()
    for policy in (*tables, compiled.average_policy()):
        assert exploitability(from_openspiel_policy(game, policy), TINY) == pytest.approx(theirs)


def test_a_policy_that_recalls_the_order_of_its_picks_is_as_exploitable_here_as_there():
    rules = TINY.replace(pass_cycle=(1,), pass_count=2, unpassable="QS")
    game = load_game(rules, dealer=0)
    table = spiel_policy.TabularPolicy(game).copy_with_noise(1, 1, np.random.RandomState(0))
    ours = exploitability(from_openspiel_policy(game, table), rules)
    assert ours == pytest.approx(nash_conv(game, table))


def test_a_match_cannot_be_played_without_recalling_it():
    game = load_game("standard")
    with pytest.raises(HeartsError, match="deals=1"):
        from_openspiel_policy(game, spiel_policy.UniformRandomPolicy(game))


def test_a_policy_from_openspiel_answers_at_every_turn_of_a_full_deal():
    rules = Rules(deals=1, pass_count="dealer", moon="choose", unpassable="QS KS AS")
    game = load_game(rules)
    uniform = from_openspiel_policy(game, spiel_policy.UniformRandomPolicy(game), seed=0)
    match = Game(rules, seed=0, options={"deal_index": 0})
    while not match.over:
        probs = uniform.preferences(match.views(match.turn))[0]
        assert probs[match.legal_actions] == pytest.approx(1 / len(match.legal_actions))
        match.step(match.legal_actions[0])
