import pytest
from gymnasium.utils.env_checker import data_equivalence

import hearts_env
from hearts_env import HeartsError, IllegalActionError


def test_only_the_movers_action_counts_and_every_seat_is_paid():
    together, turns = hearts_env.parallel_env(deals=1), hearts_env.env(deals=1)
    observations, infos = together.reset(seed=0)
    turns.reset(seed=0)
    keys = infos["player_0"].keys()
    while together.agents:
        mover = turns.agent_selection
        assert [agent for agent, info in infos.items() if info["to_move"]] == [mover]
        assert data_equivalence(observations, {agent: turns.observe(agent) for agent in infos})
        action = observations[mover]["action_mask"].argmax()
        actions = dict.fromkeys(together.agents, 99) | {mover: action}
        observations, rewards, terminations, _, infos = together.step(actions)
        turns.step(action)
        assert (rewards, terminations) == (turns.rewards, turns.terminations)
        assert all(info.keys() == keys for info in infos.values())
    assert any(rewards.values())
    with pytest.raises(HeartsError, match="reset"):
        together.step({})


def test_a_step_without_the_movers_action_names_the_mover():
    env = hearts_env.parallel_env()
    env.reset(seed=0)
    with pytest.raises(IllegalActionError, match="player_0"):
        env.step({"player_1": 0})
