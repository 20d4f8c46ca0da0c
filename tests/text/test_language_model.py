import json

import pytest

import hearts_env
from hearts_env import HeartsError, IllegalActionError, TextPolicy, evaluate
from hearts_env.cli.main import main
from hearts_env.evaluation.report import comparison_text, tournament_text


def first_legal(prompt):
    return f"I'll play **{prompt.split('Legal: ')[1].split()[0]}**."


def lowest(observation):
    return observation["action_mask"].argmax()


def stubborn(prompt):
    return first_legal(prompt) if "one answer. End with" in prompt else "Hello!"


MUTE = TextPolicy(lambda prompt: "", fallback="heuristic")


def test_a_model_plays_the_cards_that_it_names_singly_or_in_batches():
    sizes = []

    def batch(prompts):
        sizes.append(len(prompts))
        assert all("after 1 deal wins" in prompt for prompt in prompts)
        return [first_legal(prompt) for prompt in prompts]

    policies = lowest, TextPolicy(first_legal), TextPolicy(batch, batched=True)
    plain, single, batched = (evaluate(policy, "random", deals=6, seats=1) for policy in policies)
    assert plain["edge"] == single["edge"] == batched["edge"]
    assert single["a"]["name"] == "first_legal" and "replies" not in single["b"]
    assert single["a"]["replies"] == batched["a"]["replies"]
    assert single["a"]["replies"]["count"] == sum(sizes) and max(sizes) > 1
    assert single["a"]["replies"]["unusable"] == 0


def test_a_model_gets_the_described_view_and_no_forced_move():
    prompts, game = [], hearts_env.Game("omnibus", seed=0, deals=1)
    policy = TextPolicy(lambda prompt: prompts.append(prompt) or first_legal(prompt), game.rules)
    expected = []
    while not game.over:
        seen = game.observe(game.turn)
        expected += [hearts_env.describe(seen, game.rules)] * (len(game.legal_actions) > 1)
        game.step(policy(seen))
    assert prompts == expected


def test_an_unusable_reply_stops_play_unless_the_user_chose_otherwise():
    with pytest.raises(IllegalActionError, match=r"(?s)'Hello!'.*one answer.*fallback="):
        evaluate(TextPolicy(stubborn), "random", deals=1)


def test_a_retry_sends_the_reason_back_and_each_evaluation_counts_its_own():
    policy = TextPolicy(stubborn, retries=1)
    first, second = (evaluate(policy, "random", deals=2)["a"]["replies"] for _ in range(2))
    assert first == second and first["count"] == 2 * first["unusable"] > 0
    assert first["fallback_moves"] == 0


def test_a_fallback_moves_in_the_models_place_and_is_reported():
    result = evaluate(MUTE, "random", deals=3)
    assert result["edge"] == evaluate("heuristic", "random", deals=3)["edge"]
    moves = format(result["a"]["replies"]["fallback_moves"], ",")
    line = f"{moves} of {moves} replies were unusable (100.0%), and heuristic made {moves} moves"
    assert line in comparison_text(result)
    assert "unusable (100.0%)" in tournament_text(hearts_env.tournament([MUTE, "random"], deals=1))


def test_the_command_finds_a_model_by_its_module(capsys):
    model = "tests.text.test_language_model:MUTE"
    assert main(["eval", model, "random", "--deals", "1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["a"]["replies"]["fallback"] == "heuristic"


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (TextPolicy(lambda prompt: 17, fallback="random"), "must be text, not 17"),
        (TextPolicy(lambda prompts: "6D", batched=True, fallback="random"), "must return a list"),
    ],
)
def test_a_broken_function_is_an_error_and_no_unusable_reply(policy, message):
    with pytest.raises(HeartsError, match=message):
        evaluate(policy, "random", deals=1)
