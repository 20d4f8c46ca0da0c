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


SHOWN = []


class Raw(nn.Module):
    """On vectors or tokens. It notes what it is shown, and may have a value."""

    def __init__(self, size, action_count, tokens=False, value=None, columns=0):
        super().__init__()
        self.read = nn.Embedding(size, 8) if tokens else nn.Linear(size, 8)
        self.logits, self.value = nn.Linear(8, action_count + columns), value
        self.worth = nn.Linear(8, 1)

    def forward(self, observation):
        hidden = self.read(observation)
        hidden = hidden.mean(dim=1) if hidden.ndim == 3 else hidden
        outputs = {"logits": self.logits(hidden), "hidden": hidden}
        if self.value:
            outputs["value"] = RETURNS[self.value](self.worth(hidden))
        return outputs


class Watched(Raw):
    def forward(self, observation):
        SHOWN.append(observation.clone())
        return super().forward(observation)


class FailingLater(Raw):
    failing = False

    def forward(self, observation):
        if self.failing and self.training:
            raise OSError("mine")
        return super().forward(observation)


class Valued(Linear):
    def __init__(self, table_size, card_size):
        super().__init__(table_size, card_size)
        self.worth = nn.Linear(table_size, 1)

    def forward(self, table, cards, owner):
        return {"logits": super().forward(table, cards, owner), "value": self.worth(table)[:, 0]}
