"""Policies with memory, which check what they are handed."""

import numpy as np

from hearts_env import observation_blocks


class Witness:
    """It keeps each deal's cards as it was dealt them, and fails if a state is not its seat's."""

    def __init__(self, players=4):
        self.blocks, self.players, self.deals_seen, self.asked = (
            observation_blocks(players),
            players,
            0,
            0,
        )

    def initial_state(self, n):
        return {
            "deals": np.zeros(n, np.int64),
            "dealt": np.zeros((n, 52), bool),
            "total": np.zeros(n),
        }

    def act(self, observations, masks, state):
        assert (masks.sum(axis=1) > 1).all()
        self.asked += len(masks)
        assert (state["deals"] == self.block(observations, "deals_played")[:, 0] * 16).all()
        assert (state["total"] == self.block(observations, "scores")[:, 0] * 128).all()
        return masks.argmax(axis=1), state | {"dealt": self.dealt(observations, state)}

    def end_deal(self, observations, state):
        self.deals_seen += len(observations)
        self.dealt(observations, state)
        assert not self.block(observations, "hand").any()
        assert (
            self.block(observations, "played_by").sum(axis=1) == 52 // self.players * self.players
        ).all()
        total = self.block(observations, "scores")[:, 0] * 128
        return {"deals": state["deals"] + 1, "dealt": state["dealt"] & False, "total": total}

    def dealt(self, observations, state):
        hand, passed, received = (
            self.block(observations, n) for n in ("hand", "passed", "received")
        )
        dealt = hand + self.block(observations, "played_by")[:, :52] + passed - received > 0
        known = state["dealt"].any(axis=1)
        assert (state["dealt"][known] == dealt[known]).all()
        return dealt

    def block(self, observations, name):
        return observations[:, self.blocks[name]]


class Counter:
    """Its card depends on all the choices and deals that it has seen, so a wrong state shows."""

    def initial_state(self, n):
        return np.zeros(n, np.int64)

    def act(self, observations, masks, state):
        wanted = state % masks.sum(axis=1)
        return (masks.cumsum(axis=1) > wanted[:, None]).argmax(axis=1), state + 1

    def end_deal(self, observations, state):
        return 3 * state % 1009
