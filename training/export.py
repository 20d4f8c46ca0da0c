"""A policy as an ONNX graph. Its features are compiled code, so they are made outside the graph."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from hearts_env import HeartsError, Tables
from hearts_env.engine.state import pack
from hearts_env.policies.base import decision_views
from hearts_env.rules import RulesLike, resolve_rules
from hearts_env.storage import write_file

from .checkpoint import Checkpoint
from .features import featurize
from .model import load_networks
from .rows import Records

INPUTS = ("table", "cards", "owner", "action")


def onnx_inputs(
    observations: Any, masks: Any, rules: RulesLike = "standard", *, plays_to_win: bool = False
) -> dict[str, np.ndarray]:
    """An exported graph's inputs for observations [n, N] and action masks [n, A].

    `plays_to_win` shows the match scores, for a network trained with `objective = "win"`.
    """
    rules = resolve_rules(rules)
    views = decision_views(observations, masks, rules, pack(rules))
    scores_shown = torch.full((len(views),), bool(plays_to_win) and rules.deals != 1)
    features = featurize(Records.of(views), pack(rules), scores_shown)
    return {name: getattr(features, name).numpy() for name in INPUTS}


class _Graph(nn.Module):
    def __init__(self, policy: nn.Module, action_count: int) -> None:
        super().__init__()
        self.policy, self.action_count = policy, action_count

    def forward(
        self, table: Tensor, cards: Tensor, owner: Tensor, action: Tensor
    ) -> tuple[Tensor, Tensor]:
        logits = table.new_full((table.shape[0], self.action_count), -torch.inf)
        logits = logits.index_put((owner, action), self.policy(table, cards, owner))
        return logits.argmax(dim=1), logits


def export_onnx(checkpoint: Checkpoint, out: Path) -> None:
    rules = checkpoint.rules
    graph = _Graph(load_networks(checkpoint).policy, rules.action_count).eval()
    example = onnx_inputs(*Tables(16, rules, seed=0, deals=1).reset()[:2], rules)
    try:
        program = torch.onnx.export(
            graph,
            tuple(map(torch.from_numpy, example.values())),
            input_names=INPUTS,
            output_names=["best_action", "logits"],
            dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}] * len(example),
            dynamo=True,
            verbose=False,
        )
    except ImportError as error:
        raise HeartsError(f"Exporting needs hearts-env's onnx extra: {error}") from None
    assert program is not None
    write_file(out, program.model_proto.SerializeToString(), overwrite=True)
