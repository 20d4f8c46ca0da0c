"""Modules and players with memory, as users might write them."""

import numpy as np
import torch
from torch import nn

import hearts_env

CALLS = []


class OnFeatures(nn.Module):
    def __init__(self, table_size, card_size, fault=None):
        super().__init__()
        self.fault, self.first = fault, nn.Parameter(torch.zeros(6))
        self.cell, self.closing = nn.GRUCell(table_size, 6), nn.GRUCell(table_size, 6)
        self.card = nn.Linear(card_size, 6)

    def initial_state(self, n):
        return (self.first, self.first) if self.fault == "pair" else self.first.expand(n, -1)

    def forward(self, table, cards, owner, state):
        state = self.cell(table, state)
        logits = (self.card(cards) * state[owner]).sum(dim=1)
        CALLS.append(logits.detach())
        if self.fault == "no state":
            return logits
        return {"logits": logits, "value": state[:, 0]}, state[:, : 5 + (self.fault != "narrow")]

    def end_deal(self, table, state):
        return None if self.fault == "forgets" else self.closing(table, state)


class OnVectors(nn.Module):
    """Only finished deals change `seen`, so `closing` learns only through later deals."""

    def __init__(self, size, action_count):
        super().__init__()
        self.read, self.closing = nn.Linear(size, 6), nn.GRUCell(size, 6)
        self.logits = nn.Linear(6, action_count)

    def initial_state(self, n):
        return {"seen": torch.zeros(n, 6), "choices": torch.zeros(n, dtype=torch.int64)}

    def forward(self, observation, state):
        hidden = self.read(observation) + state["seen"] + state["choices"][:, None] / 10
        CALLS.append((logits := self.logits(hidden.tanh())).detach())
        return logits, state | {"choices": state["choices"] + 1}

    def end_deal(self, observation, state):
        return state | {"seen": self.closing(observation, state["seen"])}


class Counter:
    """Checks that its state is that of its own seat in this very match."""

    def __init__(self):
        self.blocks, self.most = hearts_env.observation_blocks(), 0

    def initial_state(self, n):
        return {"deals": np.zeros(n, int), "total": np.zeros(n, np.float32)}

    def act(self, observations, masks, state):
        assert (state["total"] == observations[:, self.blocks["scores"]][:, 0]).all()
        self.most = max(self.most, state["deals"].max())
        return masks.argmax(axis=1), state

    def end_deal(self, observations, state):
        assert observations[:, self.blocks["played_by"]].sum(axis=1).min() == 52
        return {"deals": state["deals"] + 1, "total": observations[:, self.blocks["scores"]][:, 0]}


counter = Counter()


class Lowest:
    def act(self, observations, masks):
        return masks.argmax(axis=1)
