"""The examples of partners, memory, populations and a scoring of one's own."""

import numpy as np
import pytest

pytest.importorskip("torch")

import torch

from examples import ad_hoc_teamwork, adaptation, gong_zhu, psro
from hearts_env import parse_cards
from hearts_training import Run
from tests.examples.short_run import SMALL_RUN

ALL_HEARTS = "2H 3H 4H 5H 6H 7H 8H 9H TH JH QH KH AH"


def small(monkeypatch, example, deals_per_update):
    training = example.CONFIG["training"] | {"deals_per_update": deals_per_update}
    monkeypatch.setitem(example.CONFIG, "training", training | {"minibatches": 2})


@pytest.mark.parametrize(
    ("cards", "score"),
    [
        ("9C AS 4H", 0),
        ("QS 5H TH JH", -140),
        ("JD AH KH QH", -20),
        ("TC 9C", 50),
        ("TC 2H", 0),
        ("TC QS AH", -300),
        ("TC JD", 200),
        (ALL_HEARTS, 200),
        (f"{ALL_HEARTS} QS", 100),
        (f"{ALL_HEARTS} QS JD TC", 800),
    ],
)
def test_gong_zhu_is_scored_as_published(cards, score):
    taken = np.isin(np.arange(52), list(parse_cards(cards)))
    assert gong_zhu.gong_zhu(taken[None, None]).tolist() == [[score]]


def test_gong_zhu_is_soon_played_better_than_at_random(tmp_path):
    arguments = ["--out", str(tmp_path), "--deals", "1536", "--test-deals", "60"]
    settings = {"training.deals_per_update": 128, "training.minibatches": 4, "network.card": [16]}
    assert gong_zhu.main(arguments, SMALL_RUN | settings)["random"]["ci95"][0] > 0


def test_ad_hoc_teamwork_scores_both_agents_beside_each_partner(tmp_path, monkeypatch):
    small(monkeypatch, ad_hoc_teamwork, 8)
    found = ad_hoc_teamwork.main(f"--out {tmp_path} --seeds 2 --deals 16 --test-deals 20".split())
    champion, lowest = found.mean(axis=(0, 1))[1:3]
    assert found.shape == (2, 2, 6) and champion > lowest


def test_adaptation_compares_memory_with_none(tmp_path, monkeypatch):
    small(monkeypatch, adaptation, 64)
    monkeypatch.setattr(adaptation, "SEEN", ["heuristic"])
    monkeypatch.setattr(adaptation, "UNSEEN", adaptation.UNSEEN[:1])
    found = adaptation.main(f"--out {tmp_path} --seeds 2 --deals 64 --matches 8".split())
    assert found.shape == (2, 2, 2, 2) and np.isfinite(found).all()
    for name, remembers in ("0-remembers", True), ("0-forgets", False):
        module = Run(tmp_path / name, trust_code=True).policy().module
        state = module.end_deal(torch.ones(1, module.deal.in_features), module.initial_state(1))
        assert state.any() == remembers


def test_psros_meta_solver_finds_the_equilibrium_of_rock_paper_scissors():
    pairwise = np.array([[0, -1, 2], [1, 0, -1], [-2, 1, 0]])
    shares = psro.meta_strategy(pairwise[:, :, None] + pairwise[:, None, :])
    assert shares == pytest.approx([0.25, 0.5, 0.25], abs=0.02)


def test_psro_starts_from_the_heuristic_and_adds_responses(tmp_path, monkeypatch):
    small(monkeypatch, psro, 128)
    curves = psro.main(
        f"--out {tmp_path} --seeds 2 --rounds 1 --deals 1024 --table-deals 200".split()
    )
    assert curves[:, 0] == pytest.approx(6.43, abs=0.01) and (curves[:, 1] != curves[:, 0]).all()
