import numpy as np
import pytest

import hearts_env
from hearts_env import (
    HeartsError,
    Policy,
    Population,
    Tables,
    evaluate,
    evaluate_table,
    load_policy,
)
from tests.policies.remembering import Counter, Witness


@pytest.mark.parametrize("players", [3, 4])
@pytest.mark.parametrize("seated", [lambda w: w, lambda w: Population({w: 1, "random": 0})])
def test_no_state_passes_between_seats_tables_or_seatings(players, seated):
    witness = Witness(players)
    rules = {"deals": 3, "players": players, "moon": "choose"}
    result = evaluate(seated(witness), "random", matches=5, rules=rules)
    assert witness.deals_seen == 5 * 3 * result["seatings"] * players / 2


def test_each_single_deal_starts_from_the_initial_state():
    evaluate_table([witness := Witness(), "heuristic", witness, Witness()], deals=9)
    assert witness.deals_seen == 9 * 4 * 2


def test_a_dataset_is_played_with_memory(tmp_path):
    pytest.importorskip("pyarrow")
    hearts_env.write_dataset(tmp_path / "a", [witness := Witness(), "random"], matches=3, target=30)
    assert witness.deals_seen == 2 * len(set(hearts_env.load_dataset(tmp_path / "a")["deal"]))


def test_an_evaluation_plays_as_a_loop_that_carries_the_state(tmp_path):
    evaluate(Counter(), "heuristic", matches=1, seats=2, rules={"deals": 3}, record=tmp_path / "a")
    record, policy = hearts_env.load_records(tmp_path / "a")[0], load_policy(Counter())
    env = hearts_env.env(deals=3, finished_deals=True)
    env.resume(record, 0)
    states = {f"player_{s}": policy.initial_state(1) for s in (0, 1)}
    for action in record.actions:
        agent, seen = env.agent_selection, env.last()[0]
        if agent in states and seen["action_mask"].sum() > 1:
            rows = seen["observation"][None], seen["action_mask"][None]
            (chosen,), states[agent] = policy.act(*rows, states[agent])
            assert chosen == action
        env.step(action)
        for each in states if env.infos[agent]["deal_over"] else ():
            states[each] = policy.end_deal(env.infos[each]["finished_deal"][None], states[each])


class Threaded(Policy):
    thread_safe = True

    def initial_state(self, n):
        return np.zeros(n, np.int64)

    def choose(self, views, noise, state):
        masks = views["legal"][:, None] >> np.arange(52) & 1
        return Counter().act(None, masks, state + noise % 2)


@pytest.mark.parametrize("policy", [Counter(), Threaded(hearts_env.Rules())])
def test_the_result_is_the_same_for_any_number_of_workers(policy):
    one, two = (evaluate(policy, "random", matches=6, target=30, workers=n) for n in (1, 2))
    assert (one["edge"], one["ci95"]) == (two["edge"], two["ci95"])


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (
            lambda actions, state: (actions, state[:, None]),
            r"act must give a state of int64 \[\d+\], not int64 \[\d+, 1\]",
        ),
        (lambda actions, state: (actions, state / 2), "not float64"),
        (lambda actions, state: (actions, {"h": state}), "not {'h': int64"),
        (lambda actions, state: (actions, None), "not None"),
        (lambda actions, state: actions, r"must return \(actions, state\)"),
    ],
)
def test_a_wrong_state_is_refused_and_the_finished_deals_are_kept(fault, message):
    class Failing(Counter):
        deals = 0

        def act(self, observations, masks, state):
            answer = super().act(observations, masks, state)
            return fault(*answer) if self.deals >= 2 else answer

        def end_deal(self, observations, state):
            self.deals += 1
            return state

    with pytest.raises(HeartsError, match=f"'Failing'.*{message}") as raised:
        evaluate(Failing(), "random", deals=10)
    assert raised.value.partial_result["deals"] == 2


def test_an_initial_state_needs_a_row_for_each_seat():
    class OneRow(Counter):
        def initial_state(self, n):
            return np.zeros((1, 8))

    with pytest.raises(HeartsError, match=r"initial_state must give a state of 56 rows"):
        evaluate(OneRow(), "random", deals=1)


@pytest.mark.parametrize("given", [Counter(), Population(["random", "heuristic"])])
def test_a_position_alone_is_not_put_to_a_policy_with_memory(given):
    batch, policy = Tables(2, seed=0).reset(), load_policy(given)
    for ask in (policy.act, policy.probabilities):
        with pytest.raises(HeartsError, match="initial_state"):
            ask(batch.observation, batch.action_mask)
