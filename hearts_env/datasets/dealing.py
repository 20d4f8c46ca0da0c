"""Playing matches with a policy in each seat, and keeping their deals for a dataset."""

import numpy as np

from hearts_env.arena.host import Arena
from hearts_env.arena.loop import BY_STEP
from hearts_env.arena.seating import Seating
from hearts_env.datasets.decisions import DEAL
from hearts_env.engine.batch import new_tables, start_matches
from hearts_env.engine.chance import DATASET_DEALS, TABLE_LUCK, derive, key_from_seed
from hearts_env.engine.state import pack
from hearts_env.engine.step import DEAL_SCORED, DEALT
from hearts_env.rules import Rules


def play_deals(seating: Seating, rules: Rules, seed: int, matches: range) -> np.ndarray:
    """The scored deals (DEAL [n]) of the numbered matches, in order."""
    states = new_tables(len(matches), key_from_seed(seed, DATASET_DEALS), matches.start)
    start_matches(states, pack(rules))
    arena = Arena(states, pack(rules), seating, DEAL_SCORED | DEALT, noise_by=BY_STEP)
    arena.tables["key"] = [derive(stream, TABLE_LUCK) for stream in states["stream"].tolist()]
    first_hands, parts = states["hands"].copy(), []
    for _ in arena.deals():
        rows = arena.scored_rows()
        parts.append(_as_deals(states.take(rows), arena.tables.take(rows), matches.start + rows))
    deals = np.frombuffer(bytearray().join(parts), DEAL)
    rows, public = deals["match"] - matches.start, states["public"]
    deals["first_hands"], deals["final_scores"] = first_hands[rows], public["scores"][rows]
    deals["final_deals_played"] = public["deals_played"][rows]
    return deals.take(deals["match"].argsort(kind="stable"))


def _as_deals(scored: np.ndarray, tables: np.ndarray, matches: np.ndarray) -> bytes:
    deals, public = np.zeros(len(scored), DEAL), scored["public"]
    deals["match"], deals["steps"], deals["actions"] = matches, tables["steps"], tables["actions"]
    deals["hands"] = public["played_by"] & ~scored["received"] | scored["passed"]
    deals["scores"] = public["scores"] - scored["last_points"]
    deals["dealer"], deals["deal_index"] = public["dealer"], public["deal_index"]
    deals["deals_played"] = public["deals_played"] - 1
    return deals.tobytes()
