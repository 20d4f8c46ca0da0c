import pytest

from hearts_env import HeartsError, Rules
from hearts_env.evaluation import evaluate
from hearts_training import train
from hearts_training.algorithms.distillation import DistillationConfig, Teachers
from tests.training.tiny import tiny, weights_of

TAUGHT = {"distillation.teachers": {"champion_v1": 1}, "training.policy_share": 1}


def test_a_student_learns_its_teachers_play_from_few_deals(tmp_path):
    settings = {
        "training.minibatches": 12,
        "training.learning_rate": 0.02,
        "training.deals_per_update": 32,
    }
    run = train(tiny(TAUGHT | settings, deals=512).to_dict(), out=tmp_path / "run")
    assert run.metrics[-1]["teacher_kl"] < run.metrics[0]["teacher_kl"] / 2
    assert evaluate(run, "random", deals=100, seats=2)["ci95"][0] > 4


def test_with_no_share_for_the_critic_only_the_policy_changes(tmp_path):
    config = {
        "deals": 8,
        "workers": 1,
        "start_from": "champion_base",
        "objective": "win",
        "training": {"deals_per_update": 4, "critic_share": 0, "minibatches": 1},
        "distillation": {"teachers": {"champion_large": 1}, "match_teacher": "champion_v1"},
        "monitor": {"opponents": [], "final_opponents": []},
    }
    before, after = weights_of("champion_base"), weights_of(train(config, out=tmp_path / "r").path)
    changed = {name.split(".")[0] for name in after if not after[name].equal(before[name].float())}
    assert changed == {"policy"}


def test_under_mixed_rules_each_teacher_teaches_where_it_can_play(tmp_path):
    teachers = {"champion_any_rules": 1, "champion_6_players": 3}
    teaching = Teachers(DistillationConfig(teachers=teachers), "cpu").weights
    assert teaching(Rules(players=5)) == {"champion_any_rules": 1}
    assert list(teaching(Rules(players=6)).values()) == [0.25, 0.75]
    config = tiny({"distillation.teachers": teachers, "rules.players": [5, 6]}, deals=16)
    assert train(config.to_dict(), out=tmp_path / "run").metrics[0]["teacher_kl"] > 0


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"algorithm": "distillation"}, "needs distillation.teachers"),
        ({"training.critic_share": 0}, "except in distillation"),
        (TAUGHT | {"rules.players": [4, 5]}, "champion_v1 cannot play"),
        ({"distillation.teachers": {"champion": 1, "champion_spot": 1}}, "spot can play none"),
        ({"distillation.teachers": {"heuristic": 1}}, "no checkpoint"),
    ],
)
def test_a_teacher_that_cannot_teach_is_refused_before_the_run(settings, complaint, tmp_path):
    with pytest.raises(HeartsError, match=complaint):
        train(tiny(settings).to_dict(), out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
