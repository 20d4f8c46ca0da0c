"""Policy modules as users might write them, well or badly."""

import torch
from torch import nn

RETURNS = {
    "logits": lambda logits: logits.squeeze(1),
    "column": lambda logits: logits,
    "pair": lambda logits: (logits, logits),
    "nothing": lambda logits: None,
    "integers": lambda logits: logits.squeeze(1).long(),
    "detached": lambda logits: logits.squeeze(1).detach(),
    "mistake": lambda logits: logits @ torch.ones(3, 3),
}


class Linear(nn.Module):
    def __init__(self, table_size, card_size, returns="logits"):
        super().__init__()
        self.returns = returns
        self.score = self.tied = nn.Linear(card_size, 1)

    def forward(self, table, cards, owner):
        return RETURNS[self.returns](self.score(cards))


class TooFewArguments(Linear):
    def forward(self, cards):
        return self.score(cards)
