"""Clone the champion from a dataset of its play, in five minutes of one core.

pip install torch ".[data]"
python examples/clone_champion.py --seconds 300

A plain network on the observation must learn each card's worth on its own. Here one small network
scores every legal card, from where that card stands among those still out, and it learns from the
teacher's probabilities.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

import hearts_env

BLOCKS = hearts_env.observation_blocks()
TABLE_BLOCKS = "led_suit", "leader", "winning", "voids", "hearts_broken", "phase", "pass_offset"
QUEEN = hearts_env.parse_card("QS")
WIDTH = 128
MINIBATCH = 256
LEARNING_RATE = 4e-3


def features(observations: Tensor, rows: Tensor, cards: Tensor) -> tuple[Tensor, Tensor]:
    """Those of each table [n, T], and of card `cards[i]` at table `rows[i]` [k, C]."""
    block = {name: observations[:, place] for name, place in BLOCKS.items()}
    hand, passed, trick = (block[name].view(-1, 4, 13) for name in ("hand", "passed", "trick"))
    played = (block["play_order"] > 0).float().view(-1, 4, 13)
    out = 1 - hand - played
    out_below, own_below = out.cumsum(2) - out, hand.cumsum(2) - hand
    out_count, own_count = out.sum(2), hand.sum(2)
    share_below = out_below / out_count.clamp(min=1)[..., None]
    suits = [
        *(own_count / 4, own_count == 0, out_count / 8, passed.sum(2), trick.sum(2)),
        (share_below * hand).amax(2),
        ((1 - share_below) * hand).amax(2),
        (share_below * hand).sum(2) / 2,
        (share_below * trick).amax(2),
    ]
    table = [
        *suits,
        *(block[name] for name in TABLE_BLOCKS),
        *(plane.flatten(1)[:, QUEEN:] for plane in (hand, out, trick, passed)),
        *(block["points"] * 3, block["points"] > 0, played.sum((1, 2))[:, None] / 26),
    ]

    suit, rank = cards // 13, cards % 13
    lower, mine_lower = out_below[rows, suit, rank], own_below[rows, suit, rank]
    higher, mine_higher = out_count[rows, suit] - lower, own_count[rows, suit] - mine_lower - 1
    follows = block["led_suit"][rows, suit]
    beaten = trick.sum(2)[rows, suit] > trick.cumsum(2)[rows, suit, rank]
    card = [
        *(lower / 4, higher / 4, mine_lower / 2, mine_higher / 2, rank / 6),
        *(count == few for count in (lower, higher, mine_lower, mine_higher) for few in (0, 1)),
        *(follows, follows * ~beaten, cards == QUEEN, cards > QUEEN),
        block["received"][rows, cards],
        *(suit == one for one in range(4)),
        *(values[rows, suit] for values in suits),
        *block["voids"].view(-1, 4, 4)[rows, 1:, suit].T,
    ]
    return torch.cat(table, 1), torch.stack(card, 1)


class Clone(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Sequential(nn.LazyLinear(2 * WIDTH), nn.ReLU(), nn.LazyLinear(2 * WIDTH))
        self.card = nn.LazyLinear(WIDTH)
        self.score = nn.Sequential(nn.ReLU(), nn.LazyLinear(WIDTH), nn.ReLU(), nn.LazyLinear(1))

    def forward(self, observations: Tensor, masks: Tensor) -> Tensor:
        """Logits [n, 52]. The table scales and shifts what each card's features say."""
        rows, cards = masks.nonzero(as_tuple=True)
        table, card = features(observations, rows, cards)
        scale, shift = self.table(table).index_select(0, rows).chunk(2, 1)
        scores = self.score(self.card(card) * (1 + scale) + shift)[:, 0]
        return torch.full(masks.shape, -1e9).index_put((rows, cards), scores)

    @torch.no_grad()
    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return self(torch.from_numpy(observations), torch.from_numpy(masks)).argmax(1).numpy()


def minibatches(path: Path) -> Iterator[list[Tensor]]:
    names = "observation", "action_mask", "teacher_probabilities"
    while True:
        for batch in hearts_env.load_dataset(path, batch_size=2**16, split="train", forced=False):
            for rows in torch.randperm(len(batch["action"])).split(MINIBATCH):
                yield [torch.from_numpy(batch[name])[rows] for name in names]


def train(path: Path, until: float) -> Clone:
    """Learn until the process's clock reads `until`, ever more slowly."""
    clone, batches = Clone(), minibatches(path)
    clone(*next(batches)[:2])  # This settles the layers' sizes.
    optimizer, started = torch.optim.AdamW(clone.parameters(), fused=True), time.process_time()
    while (now := time.process_time()) < until:
        observations, masks, probabilities = next(batches)
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (until - now) / (until - started)
        optimizer.zero_grad()
        nn.functional.cross_entropy(clone(observations, masks), probabilities).backward()
        optimizer.step()
    return clone


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=300, help="to make the data and to learn")
    parser.add_argument("--teacher-deals", type=int, default=30_000, help="in the dataset")
    parser.add_argument("--deals", type=int, default=2000, help="for the evaluation")
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    until = time.process_time() + options.seconds
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "champion.parquet")
        hearts_env.write_dataset(
            path, "champion", deals=options.teacher_deals, teacher="champion", workers=1
        )
        clone = train(path, until)
        test = next(hearts_env.load_dataset(path, batch_size=2**16, split="test", forced=False))
    agreement = np.mean(clone.act(test["observation"], test["action_mask"]) == test["action"])
    result = hearts_env.evaluate(clone, "heuristic", deals=options.deals, seats=2, seed=1)
    print(f"The champion's choice in {agreement:.1%} of held-out decisions")
    print(
        "Edge over heuristic {:+.2f} ({:+.2f} to {:+.2f})".format(result["edge"], *result["ci95"])
    )


if __name__ == "__main__":
    main()
