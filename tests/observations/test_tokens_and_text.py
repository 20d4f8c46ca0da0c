"""The token and text forms hold a seat's view, and nothing else."""

import copy
import random
import re

import numpy as np
import pytest

import hearts_env
from hearts_env import VOCABULARY_SIZE, Game, HeartsError, Rules, Tables, describe
from hearts_env.cards import CARD_NAMES, set_names
from hearts_env.engine.encoding.tokens import TOKEN_COUNT, encode_tokens
from hearts_env.engine.state import pack
from hearts_env.observations import decision_views, observations_from, views_of
from hearts_env.rules import FIELDS, MAX_SCORE, MAX_TOTAL
from hearts_env.text.prompts import MAX_PROMPT_CHARACTERS
from hearts_env.text.rules_in_words import rules_in_words
from tests.support import play, position, preset_variants, random_actions, random_rules

HANDS = "432.432.432.5432 765.765.8765.876 T98.JT98.JT9.JT9 AKQJ.AKQ.AKQ.AKQ"


def moments(rules, seed, observation, steps=150):
    """A game at each point of random play, its end included."""
    game, chance = Game(rules, seed=seed, observation=observation), random.Random(seed)
    for _ in range(steps):
        yield game
        if game.over:
            return
        game.step(chance.choice(game.legal_actions))


@pytest.mark.parametrize("seed", range(30))
def test_tokens_give_back_every_seats_whole_view(seed):
    for game in moments(random_rules(seed), seed, "tokens"):
        for seat in range(game.rules.players):
            seen = game.observe(seat)
            tokens = seen["observation"]
            assert tokens.nbytes == 256 and 0 <= tokens.min() <= tokens.max() < VOCABULARY_SIZE
            assert views_of(seen, game.rules).tobytes() == game.views(seat).tobytes()


@pytest.mark.parametrize("seed", range(30))
def test_the_fast_tokens_are_those_written_card_by_card(seed):
    plain = np.empty(TOKEN_COUNT, np.int32)
    for game in moments(random_rules(seed), seed, "tokens"):
        for seat in range(game.rules.players):
            encode_tokens(game.views(seat)[0], game.packed[0], plain)
            assert game.observe(seat)["observation"].tolist() == plain.tolist()


def test_tokens_hold_the_largest_totals():
    views = Game(seed=0).views(1)
    views["public"]["scores"][0, :4] = MAX_TOTAL, -MAX_TOTAL, -1, 5999
    views["public"]["deals_played"] = MAX_SCORE
    (tokens,), (mask,) = observations_from(views, Rules(), "tokens")
    assert tokens.max() < VOCABULARY_SIZE
    back = views_of({"observation": tokens, "action_mask": mask}, Rules())
    assert back.tobytes() == views.tobytes()


def test_the_token_layout_is_that_of_version_1():
    game = position(HANDS, scores=[0, 7, -1, 6001], pass_cycle=(1,), observation="tokens")
    play(game, "2S 3S 5C 5H 6H 7H 8H 9H TH QS KS AS 2C 5C 9C")
    expected = [781 + (2 * 5 + 3) * 6 + 1, 931 + 3]
    expected += [1123 + digit for digit in (3000, 0, 3000, 0, 3000, 7, 2999, 5999, 3001, 1)]
    cards = [(0, "2C"), (7, "5C"), (2, "9C")]
    cards += [(12, name) for name in ("3C", "4C", "2D", "3D", "4D", "2H", "3H", "4H", "4S")]
    cards += [(13, "QS"), (13, "KS"), (13, "AS"), (14, "2S"), (14, "3S")]
    expected += [1 + 52 * role + CARD_NAMES.index(name) for role, name in cards]
    assert game.observe(0)["observation"].tolist() == expected + [0] * (64 - len(expected))
    assert (hearts_env.TOKENS_VERSION, VOCABULARY_SIZE) == (1, 7123)


def test_damaged_tokens_are_refused_or_give_a_possible_view():
    generator, refused = np.random.default_rng(0), 0
    for game in moments(Rules(), 0, "tokens", 64):
        seen = game.observe(game.turn)
        for value in (*generator.integers(0, 1200, 30), -1, VOCABULARY_SIZE, 2**40, 0.5):
            tokens = seen["observation"].astype(type(value))
            tokens[generator.integers(64)] = value
            try:
                views = decision_views([tokens], [seen["action_mask"]], game.rules, game.packed)
            except HeartsError:
                refused += 1
            else:
                again = observations_from(views, game.rules, "tokens")[0][0]
                assert sorted(again) == sorted(tokens)
    assert refused > 2000


@pytest.mark.parametrize("threads", [1, 2])
def test_tables_show_the_same_views_in_either_form(threads):
    vectors, tokens = (
        Tables(2048, players=5, deals=1, seed=0, observation=form, threads=threads)
        for form in ("vector", "tokens")
    )
    batches, generator = (vectors.reset(), tokens.reset()), np.random.default_rng(0)
    for _ in range(70):
        one, other = (decision_views(*b[:2], tokens.rules, pack(tokens.rules)) for b in batches)
        assert one.tobytes() == other.tobytes() and batches[1].observation.dtype == np.int32
        actions = random_actions(batches[0].action_mask, generator)
        batches = vectors.step(actions), tokens.step(actions)
    assert tokens.observe(3)[0].shape == (2048, tokens.observation_size) == (2048, 64)


def test_many_tables_have_no_text():
    with pytest.raises(HeartsError, match="single environments"):
        Tables(2, observation="text")


@pytest.mark.parametrize("form", ["cards", "tokens", "text"])
def test_the_pettingzoo_environments_keep_to_their_spaces(form):
    env = hearts_env.parallel_env(deals=1, observation=form)
    observations, _ = env.reset(seed=0)
    while env.agents:
        masks = {agent: seen["action_mask"] for agent, seen in observations.items()}
        observations, *_ = env.step({agent: CARD_NAMES[m.argmax()] for agent, m in masks.items()})
        assert all(seen in env.observation_space(agent) for agent, seen in observations.items())
    turns = env.aec_env
    turns.resume(turns.record(), 20)
    for twin in (turns, copy.deepcopy(turns)):
        assert twin.last()[0] in turns.observation_space("player_0")


@pytest.mark.parametrize("seed", range(12))
def test_text_is_the_same_from_every_form_and_tells_views_apart(seed):
    rules, views = random_rules(seed), {}
    for games in zip(*(moments(rules, seed, f) for f in ("text", "vector", "tokens")), strict=True):
        for seat in range(rules.players):
            text, view = games[0].observe(seat)["observation"], games[0].views(seat)
            assert {describe(game.observe(seat), rules) for game in games} == {text}
            assert views.setdefault(text, view.tobytes()) == view.tobytes()
            known = view["hand"] | view["passed"] | view["public"]["played"]
            assert set(re.findall(r"\b[2-9TJQKA][CDHS]\b", text)) == set(set_names(known[0]))
            assert text.isascii()


def test_every_part_of_the_standing_changes_the_text():
    changes = [{}, {"dealer": 1}, {"deal_index": 1}, {"scores": [0, 1, 0, 0]}]
    start = {"hands": HANDS, "dealer": 0, "deal_index": 0}
    games = [Game(pass_cycle=(1, 1), options=start | c, observation="text") for c in changes * 2]
    for game in games[4:]:
        game.states["public"]["deals_played"] = 3
    assert len({game.observe(0)["observation"] for game in games}) == 8


def test_a_prompt_tells_who_played_what():
    game = position(HANDS, scores=[5, 6, 7, 8], pass_cycle=(1,), observation="text")
    play(game, "2S 3S 5C 5H 6H 7H 8H 9H TH QS KS AS 2C 5C 9C AC JS")
    assert game.observe(0)["observation"].split("\n\n")[1].splitlines() == [
        "Deal 1. Dealer: Right.",
        "Totals, in order of play: You 5, Left 6, Across 7, Right 8.",
        "You passed 5C 2S 3S to Left, got QS KS AS from Right.",
        "Tricks, with taker:",
        "1. You:2C Left:5C Across:9C Right:AC -> Right",
        "Points taken this deal: You 0, Left 0, Across 0, Right 0.",
        "This trick: Right:JS",
        "Your hand: 3C 4C 2D 3D 4D 2H 3H 4H 4S QS KS AS",
        "Legal: 4S QS KS AS",
        'Your turn to play a card. End with the line "Answer: X", where X is from the legal list.',
    ]


def test_a_standard_prompt_stays_under_600_tokens():
    # Digits, words and marks counted apart are more than any tokenizer of today's models makes.
    for game in moments(Rules(), 0, "text", 700):
        text = game.observe(game.turn)["observation"]
        assert len(re.findall(r"[A-Za-z]+|->|\n| (?=\d)|\S", text)) < 600


def test_the_longest_rules_fit_the_text_space():
    rules = Rules(
        points={card: -100 + card if card else 100 for card in range(52)},
        pass_cycle=[2, -2] * 16,
        players=6,
        rebates={-MAX_SCORE + step: -MAX_SCORE for step in range(32)},
        unpassable=range(52),
        removed=range(48, 52),
        teams=True,
        sun=True,
        moon="choose",
    )
    games = moments(rules, 0, "text")
    assert max(len(game.observe(0)["observation"]) for game in games) < MAX_PROMPT_CHARACTERS * 0.8


def test_every_rule_is_put_in_words():
    changes = {
        "players": [3, 5, 6],
        "removed": ["2C 3C 4C 5C", "2D 3D 4D 5D"],
        "points": ["hearts:1", "hearts:2,QS:13", "hearts:1,QS:13,JD:-10", "hearts:1,QS:13,AH:5"],
        "pass_cycle": [(0,), (1,), (-1,), (1, 2)],
        "pass_count": [1, "dealer"],
        "opening": ["any_club", "left_of_dealer"],
        "moon": ["subtract", "choose", "off"],
        "no_tricks_bonus": [-5],
        "target": [50],
        "deals": [1, 4],
        "ties": ["play_on"],
        "max_deals": [5],
        "rebates": ["100:50", "100:0"],
        "unpassable": ["QS", "QS KS"],
    }
    changes |= {name: [not getattr(Rules(), name)] for name in FIELDS if name not in changes}
    variants = {Rules(**{name: value}) for name, values in changes.items() for value in values}
    variants |= set(preset_variants())
    assert len({rules_in_words(rules) for rules in variants}) == len(variants)


@pytest.mark.parametrize("form", ["vector", "tokens"])
@pytest.mark.parametrize("seat", [0, 1])
def test_describing_under_other_rules_is_refused(form, seat):
    seen = Game("black_maria", seed=0, observation=form).observe(seat)
    with pytest.raises(HeartsError, match="Give the environment's rules"):
        describe(seen)


def test_a_step_takes_an_actions_name():
    game = position(HANDS)
    game.step("2♣")
    with pytest.raises(hearts_env.IllegalActionError, match="follow suit"):
        game.step("6d")
    with pytest.raises(hearts_env.IllegalActionError, match="not an action's name"):
        game.step("17")
    assert game.history[0].actions == [0]
