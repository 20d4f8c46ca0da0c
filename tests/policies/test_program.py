import json
import pickle

import pytest

from hearts_env import Game, HeartsError, load_policy
from hearts_env.evaluation import evaluate
from tests.programs import LOWEST, all_gone, copies_started, program
from tests.support import position


def lowest(observation):
    return int(observation["action_mask"].argmax())


@pytest.mark.parametrize("variant", [{}, {"players": 5, "pass_count": "dealer", "moon": "choose"}])
def test_copies_of_a_program_play_side_by_side_as_one_function_would(tmp_path, variant):
    waits_for_a_twin = 'while sum("started" in name for name in os.listdir()) < 2: time.sleep(0.01)'
    name = program(tmp_path, f'{waits_for_a_twin}\nassert len(view["legal"]) > 1\n{LOWEST}')
    result = evaluate(name, "random", deals=6, seats=1, workers=2, **variant)
    assert result["ci95"] == evaluate(lowest, "random", deals=6, seats=1, **variant)["ci95"]
    assert copies_started(tmp_path) == 2 and all_gone(tmp_path)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("sys.exit(3)", "exited with status 3"),
        ("os.kill(os.getpid(), 9)", "killed by signal 9"),
        ("1 / 0", "standard error:(.|\n)*ZeroDivisionError"),
        ("time.sleep(99)", "time limit of 2 s"),
        ("while True: print('chatter', file=sys.stderr)", "time limit of 2 s"),
        ("while True: print('x' * 999, end='')", "flooded"),
        ("while True: print()", "flooded"),
        ("while True: print('{}')", "more than one line|not {"),
        ("os.write(1, b'{}\\n{}\\n')", "more than one line"),
        ("print('\\x1b[2Jhello', flush=True)", r"answered '\\x1b\[2Jhello'"),
        ("os.write(1, b'\\xff\\xfe\\xfd\\n')", "not JSON"),
        ("print(json.dumps({'action': 'ZZ'}), flush=True)", "'ZZ' is not a card"),
        ("print(json.dumps({'action': 'add'}), flush=True)", "chose add, which is illegal"),
    ],
)
def test_a_fault_names_the_program_shows_the_view_and_leaves_no_process(tmp_path, fault, message):
    name = program(tmp_path, f"if number == 5:\n    {fault}\nelse:\n    {LOWEST}")
    time_limit = 2 if "time limit" in message else 60
    with pytest.raises(HeartsError, match=message) as caught:
        evaluate("random", name, deals=40, workers=2, time_limit=time_limit)
    first, _, view = str(caught.value).splitlines()[:3]
    assert "my bot.py" in first and len(json.loads(view)["legal"]) > 1
    assert "\x1b" not in str(caught.value)
    assert all_gone(tmp_path)


def test_one_copys_fault_is_reported_while_another_hangs(tmp_path):
    first_hangs = "try: open('first', 'x')\nexcept OSError: sys.exit(7)\ntime.sleep(99)"
    with pytest.raises(HeartsError, match="status 7"):
        evaluate(program(tmp_path, first_hangs), "random", workers=2, time_limit=90)
    assert all_gone(tmp_path)


def test_logging_blank_lines_and_windows_line_ends_are_harmless(tmp_path):
    logs = "print('log' * 50000, file=sys.stderr)"
    answers = "print('\\r\\n', json.dumps({'action': view['legal'][0].lower()}), '\\r', flush=True)"
    observation = Game(seed=0, pass_cycle=[1]).observe(0)
    with load_policy(program(tmp_path, f"{logs}\n{answers}"), pass_cycle=[1]) as policy:
        assert [policy(observation) for _ in range(3)] == [lowest(observation)] * 3


def test_a_forced_move_is_not_asked(tmp_path):
    game = position("...AKQJT98765432 ..AKQJT98765432. .AKQJT98765432.. AKQJT98765432...")
    assert load_policy(program(tmp_path, "sys.exit()"), game.rules)(game.observe(0)) == 0


def test_a_policy_works_after_close_or_pickling_and_ends_when_dropped(tmp_path):
    observation, policy = Game(seed=0).observe(0), load_policy(program(tmp_path))
    policy(observation)
    policy.close()
    assert all_gone(tmp_path)
    assert policy(observation) == pickle.loads(pickle.dumps(policy))(observation)
    del policy
    assert copies_started(tmp_path) == 3 and all_gone(tmp_path)


def test_the_command_never_meets_a_shell(tmp_path):
    policy = load_policy(f"{program(tmp_path)} ; touch {tmp_path}/shell $(touch {tmp_path}/shell)")
    with policy:
        policy(Game(seed=0).observe(0))
    assert not (tmp_path / "shell").exists()


@pytest.mark.parametrize(
    ("name", "message"),
    [("cmd:", "needs a command"), ("cmd:no-such-bot", "not found"), ("cmd:cat 'x", "quotation")],
)
def test_a_command_that_cannot_run_is_refused_on_loading(name, message):
    with pytest.raises(HeartsError, match=message):
        load_policy(name)
