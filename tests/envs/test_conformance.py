"""Each library's own checks, for every preset and player count."""

import subprocess
import sys

import gymnasium
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo import test as pettingzoo_checks

import hearts_env
from hearts_env.rules import PRESETS

NAME = "hearts_env/Hearts-v0"
SEATS = {"partnership": (4, 6), "mini": (3,)}

# The checks ignore the mask, dislike dict observations and pass reset options of their own.
pytestmark = pytest.mark.filterwarnings(
    "ignore:An illegal action", "ignore:::pettingzoo", "ignore:Reset option 'options'"
)


@pytest.fixture(autouse=True)
def no_window(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr("hearts_env.render.renderer.RENDER_FPS", 10**6)


@pytest.fixture(params=[f"{name}-{n}" for name in PRESETS for n in SEATS.get(name, range(3, 7))])
def rules(request):
    name, players = request.param.split("-")
    return hearts_env.Rules.preset(name, players=int(players))


def test_gymnasium_check_env(rules):
    check_env(gymnasium.make(NAME, rules=rules))
    check_env(gymnasium.make(NAME, rules=rules, flat=True), skip_render_check=True)


@pytest.mark.parametrize("flat", [False, True])
def test_sb3_check_env(rules, flat):
    checker = pytest.importorskip("stable_baselines3.common.env_checker")
    checker.check_env(gymnasium.make(NAME, rules=rules, flat=flat))


def test_pettingzoo_api_seed_and_render_tests(rules):
    pettingzoo_checks.api_test(hearts_env.env(rules, deals=2), num_cycles=30)
    pettingzoo_checks.seed_test(lambda: hearts_env.env(rules, deals=1), num_cycles=20)
    pettingzoo_checks.render_test(lambda **mode: hearts_env.env(rules, **mode))


def test_pettingzoo_parallel_api_test(rules):
    pettingzoo_checks.parallel_api_test(hearts_env.parallel_env(rules, deals=1), num_cycles=100)


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="this PettingZoo has no registry")
@pytest.mark.parametrize(
    ("form", "kind"), [("aec", pettingzoo.AECEnv), ("parallel", pettingzoo.ParallelEnv)]
)
def test_pettingzoo_makes_both_forms_by_name(form, kind):
    env = pettingzoo.make(form, "hearts_env/hearts-v0", players=5)
    assert isinstance(env, kind) and len(env.possible_agents) == 5


def test_gymnasium_finds_the_name_without_an_import_and_only_then_loads_numba():
    program = (
        "import sys, gymnasium;"
        f"gymnasium.envs.registration._find_spec('hearts_env:{NAME}');"
        "assert 'numba' not in sys.modules;"
        f"gymnasium.make('hearts_env:{NAME}').reset();"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("name", hearts_env.__all__)
def test_every_public_name_exists(name):
    assert getattr(hearts_env, name) is not None
