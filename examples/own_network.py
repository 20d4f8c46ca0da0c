"""Your own policy network. From the repository's root:

hearts-train run examples/own_network.toml
"""

import torch
from torch import Tensor, nn


class PooledCards(nn.Module):
    """Scores each candidate card beside the sum of all the candidates of its decision."""

    def __init__(self, table_size: int, card_size: int, width: int = 64) -> None:
        super().__init__()
        self.table = nn.Linear(table_size, width)
        self.card = nn.Sequential(nn.Linear(card_size, width), nn.ReLU())
        self.score = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, table: Tensor, cards: Tensor, owner: Tensor) -> Tensor:
        """Logits [m] from tables [n, table_size], candidates [m, card_size] and owners [m]."""
        cards = self.card(cards)
        context = self.table(table).index_add(0, owner, cards / 4).relu()
        return self.score(torch.cat([context[owner], cards], dim=1)).squeeze(1)
