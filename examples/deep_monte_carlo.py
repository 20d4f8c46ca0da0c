"""Deep Monte Carlo on the trainer's parts: each move's value is fitted to how its deal ended.

python examples/deep_monte_carlo.py
"""

import argparse

import torch
from torch import nn

import hearts_env
from hearts_training.parts import as_policy, self_play, sizes

DEALS_PER_ROUND = 256
BATCH = 512
LEARNING_RATE = 3e-3
POINTS_PER_UNIT = 8


class MoveValues(nn.Module):
    """What the rest of the deal brings after each candidate: the table's part plus its own."""

    def __init__(self, table_size, card_size, width=64):
        super().__init__()
        self.table = nn.Sequential(nn.Linear(table_size, 96), nn.ReLU(), nn.Linear(96, width + 1))
        self.card = nn.Linear(card_size, width)
        self.score = nn.Sequential(nn.ReLU(), nn.Linear(width, 32), nn.ReLU(), nn.Linear(32, 1))

    def forward(self, table, cards, owner):
        table = self.table(table)[owner]
        return table[:, 0] + self.score(self.card(cards) + table[:, 1:]).squeeze(1)


def learn(network, rounds):
    optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, rounds)
    for _ in range(rounds):
        decisions = self_play(network, DEALS_PER_ROUND, temperature=0, epsilon=0.1)
        to_come = decisions.rewards[decisions.deal] - decisions.so_far
        target = to_come.gather(1, decisions.seat[:, None]).squeeze(1) / POINTS_PER_UNIT
        for rows in torch.randperm(len(decisions), device=target.device).split(BATCH):
            values = decisions.outputs(network, rows)["logits"]
            chosen = values.gather(1, decisions.action[rows, None]).squeeze(1)
            optimiser.zero_grad()
            nn.functional.mse_loss(chosen, target[rows]).backward()
            optimiser.step()
        schedule.step()


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--deals", type=int, default=100_000)
    parser.add_argument("--eval-deals", type=int, default=2000)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args(arguments)

    torch.manual_seed(0)
    network = MoveValues(*sizes()).to(options.device)
    learn(network, max(1, options.deals // DEALS_PER_ROUND))
    results = {}
    for name in ("random", "heuristic"):
        results[name] = hearts_env.evaluate(as_policy(network), name, deals=options.eval_deals)
        low, high = results[name]["ci95"]
        print(f"Edge over {name}: {results[name]['edge']:+.2f} ({low:+.2f} to {high:+.2f})")
    return results


if __name__ == "__main__":
    main()
