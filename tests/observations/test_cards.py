"""The card observation is the networks' features of a seat's view, for every legal action."""

import random
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import hearts_env
from hearts_env import Game, HeartsError, Rules, Tables, as_cards, card_layout, load_policy
from hearts_env.cards import ACTION_NAMES
from hearts_env.envs.spaces import observation_space
from hearts_env.nn.features import names
from hearts_env.nn.features.v1_policy import write_card, write_table
from hearts_env.rules import MAX_SCORE
from tests.support import play, position, random_actions, random_rules

HANDS = "432.432.432.5432 765.765.8765.876 T98.JT98.JT9.JT9 AKQJ.AKQ.AKQ.AKQ"
PINNED = {
    "standard": Rules(deals=1),
    "omnibus": Rules.preset("omnibus", players=5, pass_count="dealer", target=30),
    "partnership": Rules.preset("partnership", deals=2),
}


def moments(rules, seed=0, steps=150, **settings):
    game, chance = Game(rules, seed=seed, observation="cards", **settings), random.Random(seed)
    for _ in range(steps):
        yield game
        if game.over:
            return
        game.step(game.legal_actions[int(chance.random() * len(game.legal_actions))])


def pinned_arrays():
    arrays = {"names": np.array(card_layout().names)}
    for name, rules in PINNED.items():
        seen = [game.observe(seat) for game in moments(rules) for seat in (game.turn, 0)]
        arrays[name] = np.stack([one["observation"] for one in seen[::5]])
    return arrays


def test_the_names_and_values_are_those_of_version_1():
    found = pinned_arrays()
    with np.load(Path(__file__).parent / "fixtures" / "cards_1.npz") as pinned:
        assert found.pop("names").tolist() == pinned["names"].tolist()
        for name, rows in found.items():
            np.testing.assert_allclose(rows, pinned[name], atol=1e-6)
    assert hearts_env.CARDS_VERSION == 1


def test_the_layout_covers_a_row_once_with_distinct_names():
    layout = card_layout()
    columns = np.arange(layout.size)
    assert (layout.size, layout.candidates, len(set(layout.names))) == (1426, 13, 1426)
    assert np.array_equal(np.r_[layout.table, *layout.slots], columns)
    table, slots = layout.split(columns)
    assert np.array_equal(table, columns[layout.table])
    assert np.array_equal(slots, [columns[slot] for slot in layout.slots])


def test_a_name_says_what_its_column_holds():
    game = position(HANDS, "2C 6C", observation="cards")
    row = dict(zip(card_layout().names, game.observe(2)["observation"], strict=True))
    assert [row[name] for name in ("hand.TS", "hand.AS", "rivals.AS")] == [1, 0, 1]
    assert [ACTION_NAMES[int(row[f"candidate{n}.action_id"])] for n in range(3)] == [
        *("9C", "TC", "JC")
    ]
    assert [row[f"candidate{n}.filled"] for n in range(4)] == [1, 1, 1, 0]
    assert (row["candidate0.ahead"], row["candidate0.sure_winner"]) == (1, 0)


@pytest.mark.parametrize("seed", range(30))
def test_each_legal_action_has_a_slot_with_the_networks_features(seed):
    rules = random_rules(seed)
    layout, space = card_layout(rules), observation_space(rules, "cards")
    for game in moments(rules, seed):
        seen, view, packed = game.observe(game.turn), game.views(game.turn)[0], game.packed[0]
        table, slots = np.zeros(layout.table.stop, "f"), np.zeros((layout.candidates, 82), "f")
        write_table(table, view, packed, rules.deals != 1)
        for slot, action in enumerate(seen["action_mask"].nonzero()[0]):
            slots[slot, :2] = 1, action
            write_card(slots[slot, 2:], view, packed, action)
        assert np.array_equal(seen["observation"], np.r_[table, slots.ravel()]) and seen in space


def test_a_hand_of_one_card_has_room_for_both_choices_of_moon():
    deck = {"players": 3, "removed": range(3, 52), "points": {"clubs": 1}, "pass_cycle": [0]}
    seen = [game.observe(game.turn) for game in moments(Rules(moon="choose", deals=1, **deck))]
    slots = card_layout(moon="choose", **deck).split(seen[3]["observation"])[1]
    assert slots[:, 1].tolist() == seen[3]["action_mask"].nonzero()[0].tolist() == [52, 53]


def test_a_seat_that_waits_has_the_table_and_no_candidate():
    game = play(position(HANDS, pass_cycle=(1,), pass_count=2, observation="cards"), "2S 3S")
    row, layout = game.observe(0)["observation"], card_layout(game.rules)
    assert not layout.split(row)[1].any()
    assert row[layout.names.index("trick.pass_count")] == np.float32(2 / 3)


def test_totals_show_in_matches_alone_and_stay_in_the_space():
    for deals in (1, None):
        options = {"scores": [MAX_SCORE - 1, -MAX_SCORE, 0, 0]}
        game = Game(deals=deals, target=MAX_SCORE, options=options, observation="cards")
        seen = game.observe(0)
        assert seen["observation"][: len(names.MATCH)].any() == (deals is None)
        assert seen in observation_space(game.rules, "cards")


@pytest.mark.parametrize("settings", [{"threads": 2}, {"threads": 1, "reuse_arrays": True}])
def test_tables_show_the_cards_of_their_tokens(settings):
    cards, tokens = (
        Tables(2048, players=5, deals=1, seed=0, observation=form, **settings)
        for form in ("cards", "tokens")
    )
    batches, generator = (cards.reset(), tokens.reset()), np.random.default_rng(0)
    for step in range(70):
        if step % 10 == 0:
            assert np.array_equal(batches[0].observation, as_cards(*batches[1][:2], cards.rules))
        actions = random_actions(batches[0].action_mask, generator)
        batches = cards.step(actions), tokens.step(actions)
    assert cards.observe(3)[0].shape == (2048, card_layout(players=5).size)


@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_one_seat_environments_show_the_cards_of_their_vectors(mode):
    name, policy = "hearts_env/Hearts-v0", load_policy("random", seed=0)
    envs = [
        gymnasium.make_vec(name, 2, observation=form, autoreset_mode=mode, deals=2)
        for form in ("cards", "vector")
    ]
    cards, vectors = (env.reset(seed=0)[0] for env in envs)
    for _ in range(40):
        live, actions = cards["action_mask"].any(axis=1), np.zeros(2, np.int64)
        decisions = vectors["observation"][live], vectors["action_mask"][live]
        assert np.array_equal(cards["observation"][live], as_cards(*decisions, deals=2))
        assert cards in envs[0].observation_space
        actions[live] = policy.act(*decisions)
        cards, vectors = (env.step(actions)[0] for env in envs)


@pytest.mark.parametrize("length", [{"deals": 1}, {"matches": 1}])
def test_a_users_policy_is_evaluated_on_the_rows_that_it_was_trained_on(length):
    shown = set()

    class Model:
        observation = "cards"

        def act(self, observations, masks):
            table, slots = card_layout().split(observations)
            shown.update(table[:, 0].tolist())
            return slots[:, 0, 1].astype(np.int64)

    hearts_env.evaluate(Model(), "random", **length)
    assert shown == {"matches" in length}


def test_what_needs_a_whole_view_refuses_cards_and_says_why():
    seen = Game(observation="cards").observe(0)
    for read in (load_policy("random"), hearts_env.describe, hearts_env.analyse):
        with pytest.raises(HeartsError, match="Card observations cannot be read back"):
            read(seen)
