import re

import numpy as np
import pytest

from examples import language_model, language_reward
from hearts_env import card_name


def test_a_scripted_model_gets_its_edge_and_its_rate_of_legal_answers(monkeypatch, capsys):
    replies = []

    def model(prompts):
        for prompt in prompts:
            replies.append(language_reward.scripted_model(prompt) if len(replies) % 4 else "Pass.")
        return replies[-len(prompts) :]

    monkeypatch.setattr(language_model, "load_model", lambda name: model)
    monkeypatch.setattr("sys.argv", ["language_model", "--deals", "5"])
    language_model.main()
    rate, edge = capsys.readouterr().out.splitlines()
    legal = len(replies) - replies.count("Pass.")
    assert rate.startswith(f"Legal answers: {legal} of {len(replies)} (7")
    assert re.fullmatch(r"Edge over random \S+ \(\S+ to \S+\)", edge)


def test_the_reward_ranks_the_best_card_over_others_over_no_card(monkeypatch, capsys):
    pytest.importorskip("pyarrow")
    monkeypatch.setattr(language_reward, "SAMPLES", 2)
    tasks = language_reward.make_tasks(1)
    for prompt, values in zip(*tasks.values(), strict=True):
        legal = [card_name(card) for card in np.flatnonzero(np.isfinite(values))]
        assert f"Legal: {' '.join(legal)}\n" in prompt
        illegal = card_name(np.isnan(values).argmax())
        *paid, refused, silent = language_reward.reward(
            [*legal, illegal, "Hm."], [values] * (len(legal) + 2)
        )
        assert max(paid) == 0 and refused == silent == min(paid) - 1
    monkeypatch.setattr("sys.argv", ["language_reward", "--deals", "1"])
    language_reward.main()
    first_legal, no_card = map(float, re.findall(r": (\S+)", capsys.readouterr().out))
    assert no_card < first_legal < 0
