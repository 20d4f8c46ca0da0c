"""Whether advice is steady, its intervals hold and its reasons are true.

`python -m benchmarks.advice passes|intervals|reasons COUNT SEED [--rules PRESET]`
"""

import argparse
import collections
import itertools
import time
from collections.abc import Iterator

import numpy as np

import hearts_env
from hearts_env.analysis import Analysis, analyse_view
from hearts_env.analysis import outcomes as column
from hearts_env.analysis.costs import PARTS, parts_by_deal
from hearts_env.analysis.outcomes import Trials
from hearts_env.cards import to_set
from hearts_env.evaluation.intervals import t_quantile

LEVELS = ("level:1", "level:3", "level:5")
CHECKING_DEALS, CHECKING_NOISE = 2048, 2**40
"""Claims are checked on other deals. Costs and gains come from playing those to the end."""


def _table(preset: str, seed: int) -> tuple[hearts_env.Policy, hearts_env.Game]:
    return hearts_env.load_policy("champion", preset), hearts_env.Game(preset, seed=seed)


def passes(preset: str, count: int, seed: int) -> None:
    champion, game = _table(preset, seed)
    analyse_view(champion, game.views(0))
    same, overruled, seconds, gains = 0, 0, [], []
    for hand in range(count):
        game.reset(options={"deal_index": hand % 3})
        view, choices = game.views(0), []
        for analysis_seed in range(3 * hand, 3 * hand + 3):
            started = time.process_time()
            moves = analyse_view(champion, view, analysis_seed).moves
            seconds.append(time.process_time() - started)
            choices.append(to_set(moves[0].actions))
        same += len(set(choices)) == 1
        favourite = to_set(max(moves, key=lambda move: move.probability).actions)
        if choices[0] != favourite:
            overruled += 1
            trials = Trials(champion, view, CHECKING_NOISE + hand, None)
            results = trials.play_out([choices[0], favourite], CHECKING_DEALS)
            gains.append(np.subtract(*results[..., column.MARGIN]).mean())
    print(f"The same first choice on three seeds for {same} of {count} hands")
    print(f"Processor seconds: {np.mean(seconds):.2f} on average, {max(seconds):.2f} at the most")
    if overruled > 1:
        reach = t_quantile(overruled - 1) * np.std(gains, ddof=1) / overruled**0.5
        print(f"{overruled} differ from the policy's, and gain {np.mean(gains):.2f} ± {reach:.2f}")


def intervals(preset: str, count: int, seed: int) -> None:
    """One position from each match between champions. Every eighth is a pass."""
    champion, game = _table(preset, seed)
    random, held = np.random.default_rng(seed), collections.defaultdict(list)
    for number in range(count):
        game.reset()
        phase, views = "play" if number % 8 else "pass", []
        while not game.over:
            view = game.views(game.turn)
            begun = phase == "pass" and view["passed"].item()
            if game.phase == phase and len(game.legal_actions) > 1 and not begun:
                views.append(view)
            game.step(champion(game.observe(game.turn)))
        view = views[random.integers(len(views))]
        moves = analyse_view(champion, view, number).moves
        trials = Trials(champion, view, CHECKING_NOISE + number, None)
        exact = trials.judge([to_set(move.actions) for move in moves], 2 * CHECKING_DEALS)
        for move, margin in zip(moves, exact.mean(axis=1), strict=True):
            reach = t_quantile(move.samples - 1) * move.margin_error
            held[phase].append(abs(move.margin - margin) <= reach + 1e-6)
    for phase, cases in held.items():
        print(f"In the {phase}, the margins' intervals held {sum(cases)} of {len(cases)}")


def mistakes(preset: str, seed: int) -> Iterator[tuple[Trials, Analysis]]:
    """Those of weak players in whole matches, from one in eight of their decisions."""
    champion, game = _table(preset, seed)
    random = np.random.default_rng(seed)
    players = [hearts_env.load_policy(level, preset, seed) for level in LEVELS]
    for number in itertools.count():
        if game.over:
            game.reset()
        seat, view, move = game.turn, game.views(game.turn), []
        choice = len(game.legal_actions) > 1
        for _ in range(view[0].public.pass_count if game.phase == "pass" else 1):
            move.append(players[seat % len(players)](game.observe(seat)))
            game.step(move[-1])
        if choice and random.random() < 1 / 8:
            found = analyse_view(champion, view, made=move)
            if found.breakdown:
                yield Trials(champion, view, CHECKING_NOISE + number, None), found


def reasons(preset: str, count: int, seed: int) -> None:
    rows = []
    for trials, found in itertools.islice(mistakes(preset, seed), count):
        assert found.made and found.breakdown
        pair = [to_set(move.actions) for move in (found.made, found.moves[0])]
        parts = parts_by_deal(trials, trials.play_out(pair, CHECKING_DEALS)).mean(axis=1)
        given = [parts[PARTS.index(name)] for name in found.breakdown.reasons]
        covers = [share > 0 and share >= parts.sum() / 2 for share in (sum(given), given[0])]
        blamed = found.breakdown.reasons[0] in found.breakdown.culprits
        rows.append([*covers, len(given) == 1, blamed, parts.sum() > 0])
    totals = np.sum(rows, axis=0)
    print(f"Of {len(rows)} mistakes, the reasons cover half of the cost in {totals[0]}")
    print(f"The first alone does in {totals[1]}. {totals[2]} have one, and {totals[3]} name a card")
    print(f"{totals[4]} cost more than nothing")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    checks = {check.__name__: check for check in (passes, intervals, reasons)}
    parser.add_argument("what", choices=checks)
    parser.add_argument("count", type=int)
    parser.add_argument("seed", type=int)
    parser.add_argument("--rules", default="standard")
    options = parser.parse_args()
    checks[options.what](options.rules, options.count, options.seed)
