"""Against opponents never met, does memory gain in a match's later deals?

pip install -e ".[train]"
python examples/adaptation.py --out runs/adaptation
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import nn

import hearts_env
import hearts_training


class Agent(nn.Module):
    """A GRU reads each finished deal, unless it `forgets`."""

    def __init__(self, size, action_count, forgets):
        super().__init__()
        self.forgets, self.deal, self.cell = forgets, nn.Linear(size, 64), nn.GRUCell(64, 32)
        self.body = nn.Sequential(nn.Linear(size + 32, 96), nn.ReLU(), nn.Linear(96, 96), nn.ReLU())
        self.logits, self.value = nn.Linear(96, action_count), nn.Linear(96, 1)

    def initial_state(self, n):
        return torch.zeros(n, 32)

    def forward(self, observation, state):
        hidden = self.body(torch.cat([observation, state], dim=1))
        return {"logits": self.logits(hidden), "value": self.value(hidden)[:, 0]}, state

    def end_deal(self, observation, state):
        return state if self.forgets else self.cell(self.deal(observation).relu(), state)


class Habit:
    """Plays the first of these cards that it may."""

    def __init__(self, cards):
        self.order = np.array([hearts_env.parse_card(card) for card in cards.split()])

    def act(self, observations, masks):
        return self.order[masks[:, self.order].argmax(axis=1)]


HIGH, LOW = Habit("AS KS QS JS 4H 3H 3C 2H 2C"), Habit("2C 2H 3C 3H 4H JS QS KS AS")
DUMPER, HOARDER = Habit("QS 4H 3H 2H AS KS JS 3C 2C"), Habit("2C 3C JS KS AS 2H 3H 4H QS")
NEW_HABITS = Habit("KS AS 4H QS 3C JS 2H 3H 2C"), Habit("3C 2H JS 2C 4H 3H AS QS KS")
SEEN, UNSEEN = [HIGH, LOW, DUMPER, HOARDER, "heuristic"], [*NEW_HABITS, "shooter", "random"]
CONFIG = {
    "rules": {"preset": "mini", "deals": 8},
    "workers": 1,
    "network": {"module": Agent, "observation": "vector", "critic": [8], "belief": [8]},
    "training": {"deals_per_update": 2048, "minibatches": 4, "critic_share": 0.01},
    "opponents": {"self_play": 0, "named": dict.fromkeys(SEEN, 1), "learner_seats": 1},
    "monitor": {"opponents": [], "final_opponents": [], "keep": 0},
}
STUDENT_T = {2: 12.71, 3: 4.30, 4: 3.18, 5: 2.78}


def margins(run, opponents, **size):
    """In the first deal, and in deals 5 to 8. Matches of one seed begin alike, however long."""
    edges = np.zeros(3)
    for place, agent in enumerate(run.policy(deals=length) for length in (1, 4, 8)):
        for other in opponents:
            edges[place] += hearts_env.evaluate(agent, other, rules=agent.rules, **size)["edge"]
    return np.array([edges[0], 2 * edges[2] - edges[1]]) / len(opponents)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, default=Path("runs/adaptation"))
    parser.add_argument("--seeds", type=int, default=3, choices=STUDENT_T)
    parser.add_argument("--deals", type=int, default=200_000, help="to train each agent on")
    parser.add_argument("--matches", type=int, default=400, help="for each seed and opponent")
    options = parser.parse_args(arguments)
    found = np.zeros((options.seeds, 2, 2, 2))  # By seed, forgetting, group and stage.
    for seed, forgets in np.ndindex(options.seeds, 2):
        settings = {"seed": seed, "deals": options.deals, "network.options.forgets": bool(forgets)}
        out = options.out / f"{seed}-{'forgets' if forgets else 'remembers'}"
        run = hearts_training.train(CONFIG, out=out, overrides=settings)
        size = {"matches": options.matches, "seats": 1, "seed": 100 + seed}
        found[seed, forgets] = margins(run, SEEN, **size), margins(run, UNSEEN, **size)
    print("Margins with memory, without, and their difference, with 95% intervals across seeds")
    for group, stage in np.ndindex(2, 2):
        by_seed = found[:, :, group, stage] @ [[1, 0, 1], [0, 1, -1]]
        reach = STUDENT_T[options.seeds] * by_seed.std(axis=0, ddof=1) / options.seeds**0.5
        cells = map("{:+.2f} ± {:.2f}".format, by_seed.mean(axis=0), reach)
        print(["Seen", "Unseen"][group], ["deal 1  ", "deals 5-8"][stage], *cells, sep="\t")
    return found


if __name__ == "__main__":
    main()
