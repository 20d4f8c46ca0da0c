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

    monkeypatch.setattr(language_model, "load_model", lambda *arguments: model)
    monkeypatch.setattr("sys.argv", ["language_model", "--deals", "5"])
    language_model.main()
    rate, edge = capsys.readouterr().out.splitlines()
    legal = len(replies) - replies.count("Pass.")
    assert rate.startswith(f"Legal answers: {legal} of {len(replies)} (7")
    assert re.fullmatch(r"Edge over random \S+ \(\S+ to \S+\)", edge)


@pytest.mark.parametrize("template", [None, "{{ messages[0].content }}"])
def test_a_model_with_no_pad_token_answers_a_batch_as_it_answers_singly(template, tmp_path):
    transformers = pytest.importorskip("transformers")
    vocabulary = {"<|endoftext|>": 0, "a": 1, "b": 2}
    transformers.GPT2Tokenizer(vocabulary, [], chat_template=template).save_pretrained(tmp_path)
    transformers.set_seed(0)
    sizes = {"vocab_size": 3, "n_embd": 8, "n_layer": 1, "n_head": 1, "eos_token_id": 0}
    transformers.GPT2LMHeadModel(transformers.GPT2Config(**sizes)).save_pretrained(tmp_path)
    model = language_model.load_model(str(tmp_path), 2)
    assert model(["a", "abab"]) == model(["a"]) + model(["abab"]) != ["", ""]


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
        chats = [[{"role": "assistant", "content": reply}] for reply in (*legal, None)]
        assert language_reward.reward(chats, [values] * len(chats)) == [*paid, silent]
    monkeypatch.setattr("sys.argv", ["language_reward", "--deals", "1"])
    language_reward.main()
    first_legal, no_card = map(float, re.findall(r": (\S+)", capsys.readouterr().out))
    assert no_card < first_legal < 0
