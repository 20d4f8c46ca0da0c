"""Information-set MCTS for single deals, with the champion's beliefs, priors and values.

hearts eval examples.ismcts:ismcts openspiel:ismcts --seats 2 --deals 20
"""

import collections
import zlib

import numpy as np

import hearts_env

RULES = hearts_env.Rules(deals=1)
WAVES, WIDTH = 8, 16
"""Each wave sends that many sampled games down the tree, and values their leaves in one batch."""
EXPLORATION = 12.0
"""In points of margin."""

network = hearts_env.load_policy("champion", RULES)


class Node:
    """What a seat has learned of one view, over all the deals in which it had that view."""

    def __init__(self, priors: np.ndarray) -> None:
        self.priors = {action: priors[action] for action in priors.nonzero()[0].tolist()}
        self.visits: collections.Counter[int] = collections.Counter()
        self.gains: dict[int, float] = collections.defaultdict(float)

    def select(self) -> int:
        """By PUCT. The visit counts at once, so that the rest of the wave spreads out."""
        reach = EXPLORATION * (1 + self.visits.total()) ** 0.5

        def promise(action: int) -> float:
            return (self.gains[action] + reach * self.priors[action]) / (1 + self.visits[action])

        action = max(self.priors, key=promise)
        self.visits[action] += 1
        return action


def descend(game: hearts_env.Game, tree: dict[bytes, Node]) -> list[tuple[Node, int, int]]:
    """Play until a seat has a choice in a new view. Returns each node passed, its move and seat."""
    path = []
    while not game.over:
        if len(legal := game.legal_actions) == 1:
            game.step(legal[0])
        elif node := tree.get(game.key()):
            path.append((node, node.select(), game.turn))
            game.step(path[-1][1])
        else:
            break
    return path


def expand(games: list[hearts_env.Game], tree: dict[bytes, Node]) -> None:
    batch = hearts_env.Tables.from_games(games).current()
    priors = network.probabilities(batch.observation, batch.action_mask)
    tree.update((game.key(), Node(row)) for game, row in zip(games, priors, strict=True))


def ismcts(observation: dict[str, np.ndarray]) -> int:
    seed = zlib.crc32(observation["observation"])
    sampled = hearts_env.sample_games(observation, WAVES * WIDTH, RULES, seed, beliefs=network)
    tree: dict[bytes, Node] = {}
    expand(sampled[:1], tree)
    for wave in range(WAVES):
        starts = sampled[wave::WAVES]
        games = [game.clone() for game in starts]
        paths = [descend(game, tree) for game in games]
        # Counting from each deal's value at the start takes the luck of the cards out.
        for path, gains in zip(paths, network.values(games) - network.values(starts), strict=True):
            for node, action, seat in path:
                node.gains[action] += gains[seat]
        if going := [game for game in games if not game.over]:
            expand(going, tree)
    visits = tree[sampled[0].key()].visits
    return visits.most_common(1)[0][0] if visits else sampled[0].legal_actions[0]
