import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hearts_env import HeartsError, IllegalActionError, read_action
from hearts_env.cards import ACTION_NAMES, parse_action


def observation(legal="6D TD KD AD AS"):
    mask = np.zeros(58, np.int8)
    mask[[parse_action(name) for name in legal.split()]] = 1
    return {"action_mask": mask}


SIX_OF_DIAMONDS = [
    "I think 6D",
    *("6D", " 6d.\r\n", "D6", "6 D", "6♦", "♦6", "6♦\ufe0f", "[6D]", "[[6D]]", "(6D)", "**6D**"),
    *("`6D`", '"6D"', "\u201c6D\u201d", "<6D>", "__6D__", "```\n6D\n```", "<b>6D</b>", "- 6D"),
    *("six of diamonds", "The Six of Diamonds.", "6 of diamonds", "6 of ♦", "6D (six of diamonds)"),
    '{"action": "6D"}',
    "{'card': '6d'}",
    '```json\n{\n  "reasoning": "Play KD? No. I play AD later.",\n  "move": "6D"\n}\n```',
    '{"action": "6D", "reason": "The KD would win the trick, so KD is worse."}',
    "<answer>6D</answer>",
    "<think>I play KD. **KD**</think>\n6D",
    "So $\\boxed{\\text{6D}}$",
    "I'd keep the ace, so: **6♦**",
    "I'd keep the AD and the KD, so 6D.",
    "I\u2019ll play the six of diamonds.",
    "Sure! I will play 6D because KD could take the QS.",
    "Left led 5D and the QS is still out. KD and AD would win.\n\n6D",
    "6D\n\nThe KD might take the queen of spades.",
    "6D - my lowest diamond",
    "6D, as it loses the trick.",
    "The **QS** is still out, so I play 6D.",
    "I won't play KD. I'll play 6D.",
    "Since I don't want the trick, I'll play 6D.",
    "I can't win cheaply with TD, so I play 6D.",
    "Rather than risk the KD, I play low: **6D**.\nAnswer: 6D",
    "If I play KD I take the trick. My choice is 6D.",
    "I choose 6D over KD.",
    "Play 6D, not KD.",
    "I play 6D as it is low.",
    "Playing KD would be risky. 6D is the best move.",
    "Options:\n- **KD**: wins\n- **6D**: ducks\n\n**Final answer:** 6D",
    "Answer: KD\nHmm.\nFinal answer: 6D",
    "I'll play KD. Actually, I'll play 6D.",
    "**KD**... no wait, **6D**",
    "Action:\n6D",
    "Ah, as the ad says: [6D]",
    "The best card to play is the 6D.",
    "I play 6D. Right will play KD.",
    "The QS hasn't been played, and I can duck, and I choose 6D.",
    "To avoid winning the trick I'll play 6D",
    "Instead of AD, I play 6D.",
    "The safest option is 6D.",
    "I would love to play KD but I'll settle for the 6D",
]


@pytest.mark.parametrize("reply", SIX_OF_DIAMONDS)
def test_a_clear_choice_is_read_however_it_is_written(reply):
    assert read_action(reply, observation()) == 17


@pytest.mark.parametrize(
    "reply",
    [
        *("", "I pass.", "17", "the ace", "a diamond", "6D or KD", "**6D** or **KD**", "6D KD"),
        *("6D, KD", "6D/KD", "6D\nKD", "- 6D\n- KD", "6D?", "Not 6D", "not **6D**", "16D"),
        "I play 6D or KD.",
        "I play 6D or something else.",
        "Answer: 6D or KD",
        '{"action": ["6D", "KD"]}',
        "Answer: 6D\nAnswer: KD",
        "I won't play 6D.",
        "Don't play the six of diamonds.",
        "I'll keep the **AD**.",
        "Anything except for a 6D",
        "anything but **6D**",
        "I play 6D... or maybe not",
        "I was going to play 6D but I chose the ace",
        "I'd play 6D if I could",
        "The **6D** was led.",
        "Hand: [6D]",
        "Lead: KD\nI play 6D",
        "I have the 6D.",
        "I could play 6D.",
        "Should I play 6D?",
        "If Left is void, I play 6D.",
        "6D is risky, so I'll play the king.",
        "**6D** would be a mistake.",
        "It would be a mistake to play 6D.",
        "I play 6D. I play KD.",
        "Right will play KD.",
        "Legal: 6D TD KD AD AS",
        "<think>I play 6D",
        "I play as well as I can.",
        "**6D**. Wait, KD is tempting too.",
    ],
)
def test_an_unclear_reply_is_refused_with_the_legal_cards(reply):
    with pytest.raises(IllegalActionError, match=r"Reply with exactly one of: 6D TD KD AD AS$"):
        read_action(reply, observation())


@pytest.mark.parametrize("reply", ["QS", "6D is too low, so I play QS.", "6D? No. Answer: QS"])
def test_an_illegal_choice_is_never_swapped_for_a_legal_mention(reply):
    with pytest.raises(IllegalActionError, match=r"^QS is not legal now"):
        read_action(reply, observation())


@pytest.mark.parametrize(
    ("reply", "legal", "chosen"),
    [
        ("as", "AS 2S", "AS"),
        ("I play As.", "AS 2S", "AS"),
        ("I play 10d", "TD 2S", "TD"),
        ("ten of diamonds", "TD 2S", "TD"),
        ("I'm ahead, so I choose to **subtract**.", "add subtract", "subtract"),
        ('{"action": "add"}', "add subtract", "add"),
        ("3", "1 2 3 4", "3"),
        ("I hold 2 of spades and 4 hearts. We pass three cards.", "1 2 3 4", "3"),
        ('{"action": 2}', "1 2 3 4", "2"),
    ],
)
def test_every_kind_of_action_is_read(reply, legal, chosen):
    assert ACTION_NAMES[read_action(reply, observation(legal))] == chosen


def test_a_mask_will_do_for_the_observation():
    assert read_action("6D", observation()["action_mask"].astype(bool)) == 17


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


PIECES = [
    *'*[]"\n.,:?-\u0130\u017f♦ 16',
    "6D",
    "\u017f6",
    "kd",
    "QS",
    "\u017fix of ",
    "d\u0130amonds",
    "play ",
    "not ",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join))
def test_any_text_gives_a_legal_action_or_a_reason(reply):
    with contextlib.suppress(IllegalActionError):
        assert observation()["action_mask"][read_action(reply, observation())]
