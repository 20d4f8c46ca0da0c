"""What a notebook shows."""

import html.parser
import json
import pickle

import pytest

from hearts_env import Game, Record, Rules, evaluate, load_policy, tournament
from tests.support import position

HANDS = "432.432.432.5432 765.765.8765.876 T98.JT98.JT9.JT9 AKQJ.AKQ.AKQ.AKQ"
NAME = "<b>[red]&lt;:smile:"


def shown(thing):
    """The text on the page, which must have none but our own tags."""
    texts, tags = [], set()
    parser = html.parser.HTMLParser()
    parser.handle_data = texts.append
    parser.handle_starttag = lambda tag, attributes: tags.add(tag)
    parser.feed(thing._repr_html_())
    assert tags <= {"pre", "span", "code", "ul", "li"}
    return "".join(texts)


@pytest.fixture
def named():
    policy = load_policy("heuristic")
    policy.__name__ = NAME
    return policy


def test_rules_are_shown_in_words():
    text = shown(Rules.preset("omnibus"))
    assert "Rules.preset('omnibus')" in text and "jack of diamonds -10" in text


def test_a_game_shows_only_the_movers_hand():
    text = shown(position(HANDS, pass_cycle=(0,)))
    assert "4♣" in text and "A♠" not in text and "13 cards" in text


def test_a_finished_game_and_its_record_show_the_scores():
    game = Game(seed=0, deals=1)
    while not game.over:
        game.step(game.legal_actions[0])
    assert f" {max(game.scores)} " in shown(game)
    text = shown(Record.from_game(game, names=[NAME[:12], "b", "c", "d"]))
    assert NAME[:12] in text and "13. " in text and "Total" in text


def test_results_are_shown_as_their_reports_with_names_as_text(named):
    result = evaluate(named, "random", deals=4)
    assert f"A: {NAME}\n" in shown(result) and f"{result['edge']:+.2f}" in shown(result)
    text = shown(tournament([named, "random"], deals=4))
    assert NAME in text and "Rating" in text


def test_a_result_is_still_plain_data():
    result = evaluate("heuristic", "random", deals=4)
    assert json.loads(json.dumps(result)) == result == pickle.loads(pickle.dumps(result))
    del result["a"]
    assert result._repr_html_() is None
