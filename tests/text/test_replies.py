import contextlib
import tomllib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hearts_env import Game, HeartsError, IllegalActionError, read_action
from hearts_env.cards import ACTION_NAMES, parse_action


def observation(legal="6D TD KD AD AS"):
    mask = np.zeros(58, np.int8)
    mask[[parse_action(name) for name in legal.split()]] = 1
    return {"action_mask": mask}


REPLIES = tomllib.loads(Path(__file__).with_name("replies.toml").read_text(encoding="utf-8"))
EVERY_CARD = np.ones(52, bool)


@pytest.mark.parametrize(
    ("reply", "card"), [(r, card) for card in REPLIES if card != "refused" for r in REPLIES[card]]
)
def test_a_bare_card_or_a_closing_marked_answer_is_read(reply, card):
    assert ACTION_NAMES[read_action(reply, EVERY_CARD)] == card


@pytest.mark.parametrize("reply", REPLIES["refused"])
def test_any_other_reply_is_refused_in_words_that_ask_for_the_form(reply):
    with pytest.raises(IllegalActionError, match='"Answer: X", where X is one of: 2C 3C'):
        read_action(reply, EVERY_CARD)


def test_a_prompt_or_a_refusal_that_is_echoed_is_no_answer():
    prompt = (seen := Game(seed=0, observation="text").observe(0))["observation"]
    with pytest.raises(IllegalActionError) as refusal:
        read_action(prompt, seen)
    with pytest.raises(IllegalActionError):
        read_action(f"You replied 'Answer: QS'. {refusal.value}", EVERY_CARD)
    assert read_action(f"{prompt}\nAnswer: 6D", EVERY_CARD) == 17


@pytest.mark.parametrize("reply", ["QS", "Answer: 6D\nNo.\nAnswer: QS"])
def test_an_illegal_choice_is_never_swapped_for_a_legal_mention(reply):
    with pytest.raises(IllegalActionError, match=r"^QS is not legal now"):
        read_action(reply, observation())


@pytest.mark.parametrize(
    ("reply", "legal", "chosen"),
    [
        ("as", "AS 2S", "AS"),
        ("<answer>As</answer>", "AS 2S", "AS"),
        ("I play 10d", "TD 2S", "TD"),
        ("ten of diamonds", "TD 2S", "TD"),
        ("I'm ahead, so I will not add.\nAnswer: **subtract**", "add subtract", "subtract"),
        ('{"action": "add"}', "add subtract", "add"),
        ("3", "1 2 3 4", "3"),
        ("I hold 2 of spades and 4 hearts. Answer: 3", "1 2 3 4", "3"),
        ('{"action": 2}', "1 2 3 4", "2"),
    ],
)
def test_every_kind_of_action_is_read(reply, legal, chosen):
    assert ACTION_NAMES[read_action(reply, observation(legal))] == chosen


@pytest.mark.parametrize(
    ("reply", "given", "message"),
    [
        (None, observation(), "must be text"),
        ("6D", np.zeros(524), "action_mask"),
        ("6D", observation(""), "not your turn"),
        ("6D " * 100_000, observation(), "longer than 200,000"),
    ],
    ids=range(4),
)
def test_a_mistake_is_named(reply, given, message):
    with pytest.raises(HeartsError, match=message):
        read_action(reply, given)


PIECES = [*'*[]{}()"\n.,:?\u0130\u017f♦ 16', "6D", "kd", "Answer:", '{"card":', "\\boxed", " of "]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join))
def test_any_text_gives_a_legal_action_or_a_reason(reply):
    with contextlib.suppress(IllegalActionError):
        assert observation()["action_mask"][read_action(reply, observation())]
