import copy
import random

import numpy as np
import pytest

import hearts_env
from hearts_env import Game, HeartsError, load_policy, observation_blocks
from hearts_env.cards import CARD_NAMES, from_set, to_set
from hearts_env.engine.encoding.vector import decode, observation_size
from hearts_env.engine.state import PHASES, VIEW
from tests.support import play_randomly, position, random_actions, random_rules

EVEN = "432.432.432.5432 765.765.8765.876 T98.JT98.JT9.JT9 AKQJ.AKQ.AKQ.AKQ"


def moments(seeds, **keywords):
    """Environments at each step of random matches, the end included."""
    for seed in seeds:
        env, chance = (
            hearts_env.env(random_rules(seed, max_deals=2), **keywords),
            random.Random(seed),
        )
        env.reset(seed)
        yield env
        while not env.game.over:
            env.step(chance.choice(env.game.legal_actions))
            yield env


def reshuffled(env, viewer, chance):
    """A copy in which the cards that `viewer` has not seen, and the deals to come, are others."""
    twin = copy.deepcopy(env)
    state, log = twin.game.state, twin.game.history[-1]
    seen = state.hands[viewer] | state.passed[viewer] | state.public.played
    unseen = from_set(to_set(env.rules.deck) & ~int(seen))
    swap = dict(zip(unseen, chance.sample(unseen, len(unseen)), strict=True))

    def swapped(cards):
        return to_set(swap.get(card, card) for card in from_set(cards))

    for sets in (state.hands, state.passed, state.received, log.hands):
        sets[:] = [swapped(cards) for cards in sets]
    log.actions = [swap.get(action, action) for action in log.actions]
    state.legal = swapped(state.legal)
    state.stream = chance.getrandbits(62)
    return twin


def given_to(env, seat):
    agent = env.possible_agents[seat]
    shown = env.render() if agent == env.agent_selection else None
    arrays = [*env.observe(agent).values(), *env.infos[agent].values()]
    return [np.asarray(array).tobytes() for array in arrays], shown


@pytest.mark.parametrize("form", ["vector", "cards"])
def test_reshuffling_what_a_seat_cannot_see_changes_nothing_it_is_given(form):
    chance, phases, noticed = random.Random(0), set(), 0
    for env in moments(range(30), render_mode="ansi", observation=form):
        if env.game.phase == "play" and chance.random() < 0.8:
            continue
        phases.add(env.game.phase)
        viewer = chance.choice([env.game.turn, chance.randrange(env.rules.players)])
        twin = reshuffled(env, viewer, chance)
        assert given_to(twin, viewer) == given_to(env, viewer)
        noticed += not np.array_equal(twin.state(), env.state())
    assert phases == set(PHASES) and noticed > 500


def test_nobody_sees_anothers_picks_until_all_have_passed():
    def seen(picks):
        game = position(EVEN, picks, pass_cycle=(1,))
        return [game.observe(seat)["observation"].tolist() for seat in (1, 2, 3)]

    assert seen("2C 3C 4C 5S 6S 7S 8S 9S TS JS QS") == seen("2H 3H 4D 5S 6S 7S 8S 9S TS JS QS")


def test_the_order_of_picks_is_never_seen():
    rest = " 5S 6S 7S 8S 9S TS JS QS KS"
    first, second = (position(EVEN, p + rest, pass_cycle=(1,)) for p in ("2S 3D 4H", "4H 2S 3D"))
    assert first.states.tobytes() == second.states.tobytes()


def test_the_opening_leader_is_not_in_the_observation():
    hands = EVEN.split()
    first, second = position(hands), position([hands[2], hands[1], hands[0], hands[3]])
    assert (first.turn, second.turn) == (0, 2)
    assert np.array_equal(first.observe(1)["observation"], second.observe(1)["observation"])


def test_every_seats_view_is_rebuilt_from_its_observation():
    for env in moments(range(40)):
        for seat in {env.game.turn, len(env.game.history[-1].actions) % env.rules.players}:
            observation, rebuilt = env.game.observe(seat), np.zeros(1, VIEW)
            assert decode(observation["observation"], env.game.packed[0], rebuilt[0])
            rebuilt["legal"] = to_set(observation["action_mask"].nonzero()[0])
            assert rebuilt.tobytes() == env.game.views(seat).tobytes()


def test_observations_and_states_lie_in_their_spaces():
    for step, env in enumerate(moments(range(10))):
        if step % 5 == 0:
            agent = env.agent_selection
            assert env.observation_space(agent).contains(env.observe(agent))
            assert env.state_space.contains(env.state())


def test_blocks_hold_what_their_names_say_relative_to_the_seat():
    picks = "2S 3S 4S 5S 6S 7S 8S 9S TS JS QS KS"
    game = position(EVEN, picks + " 2C 6C 9C AC AS QS", pass_cycle=(1,), scores=[8, 16, 32, 64])
    vector = game.observe(1)["observation"]
    block = {name: vector[place] for name, place in observation_blocks(4).items()}

    def named(flags):
        return " ".join(CARD_NAMES[card] for card in flags.nonzero()[0])

    assert named(block["hand"]) == "7C 8C 5D 6D 7D 8D 5H 6H 7H 2S 3S 4S"
    assert (named(block["passed"]), named(block["received"])) == ("5S 6S 7S", "2S 3S 4S")
    assert named(block["trick"]) == "QS AS"
    assert list(map(named, block["played_by"].reshape(4, 52))) == ["6C", "9C", "AC AS", "2C QS"]
    assert (block["play_order"][[0, 4, 7, 12, 51, 49]] * 64).tolist() == [1, 2, 3, 4, 5, 6]
    assert block["scores"].tolist() == [16 / 128, 32 / 128, 64 / 128, 8 / 128]
    one_hot = {"led_suit": 3, "leader": 2, "winning": 2, "dealer": 2}
    for name, index in (one_hot | {"phase": 2, "pass_offset": 1, "pass_count": 2}).items():
        assert block[name].nonzero()[0].tolist() == [index], name


def test_voids_and_points_are_observed():
    hands = "...AKQJT98765432 ..AKQJT98765432. .AKQJT98765432.. AKQJT98765432..."
    vector, at = position(hands, "2C 2D 2H 2S").observe(3)["observation"], observation_blocks(4)
    assert vector[at["voids"]].reshape(4, 4)[:, 0].tolist() == [1, 0, 1, 1]
    assert vector[at["voids"]].sum() == 3 and vector[at["hearts_broken"]] == 1
    assert vector[at["points"]].tolist() == [0, 1 / 32, 0, 0]


def test_the_layout_of_version_1_is_fixed():
    assert hearts_env.OBSERVATION_VERSION == 1
    assert [observation_size(players) for players in (3, 4, 5, 6)] == [462, 524, 586, 648]


@pytest.mark.parametrize("name", ["random", "heuristic", "shooter"])
def test_a_damaged_observation_gets_an_error_or_an_action_from_its_mask(name):
    generator, refused, answered = np.random.default_rng(0), 0, 0
    junk = [0, 1, 1, -1, 1 / 64, 5 / 64, 0.5, 1e5, -1e30, np.nan, np.inf]
    for seed in range(60):
        game = Game(random_rules(seed), seed=seed)
        policy = load_policy(name, game.rules, seed=0)
        while not play_randomly(game, seed, steps=17).over:
            for damage in (1, 1, 3, 30, 600):
                vector, mask = game.observe(game.turn).values()
                vector[generator.integers(len(vector), size=damage)] = generator.choice(
                    junk, damage
                )
                mask[random_actions(np.ones_like(mask), generator)] |= damage == 3
                try:
                    assert mask[policy.act(vector[None], mask[None])[0]]
                    answered += 1
                except HeartsError:
                    refused += 1
    assert min(refused, answered) > 100
