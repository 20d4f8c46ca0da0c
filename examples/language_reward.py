"""Prompts and a reward for RL on language models: each reply is worth what its card is.

pip install ".[data]"
python examples/language_reward.py --deals 2
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import hearts_env
from hearts_env.policies.lookahead import action_values

SAMPLES = 32
"""Deals that fit the prompt, on which the champion plays out each card."""


def make_tasks(deals: int, seed: int = 0) -> dict[str, list[Any]]:
    """Columns, as `datasets.Dataset.from_dict` takes: each `prompt`, and its actions' `values`.

    A value is the margin in points that the card gives up beside the best; NaN if it is illegal.
    """
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "champion.parquet")
        hearts_env.write_dataset(path, "champion", deals=deals, seed=seed)
        prompts = hearts_env.load_dataset(path, "text", forced=False)["observation"]
        data = hearts_env.load_dataset(path, forced=False)
    champion = hearts_env.load_policy("champion", deals=1, seed=seed)
    views = champion.views_from(data["observation"], data["action_mask"])
    values = action_values(champion, views, champion.next_noise(len(views)), SAMPLES)
    values -= np.nanmax(values, axis=1, keepdims=True)
    return {"prompt": prompts.tolist(), "values": values.tolist()}


def reward(completions: list[str], values: list[list[float]], **unused: Any) -> list[float]:
    """0 for the best card and less for others. An unusable reply is a point below the worst."""
    rewards = []
    for reply, row in zip(completions, values, strict=True):
        try:
            rewards.append(row[hearts_env.read_action(reply, np.isfinite(row))])
        except hearts_env.IllegalActionError:
            rewards.append(float(np.nanmin(row)) - 1)
    return rewards


def scripted_model(prompt: str) -> str:
    return f"I'll play **{prompt.split('Legal: ')[1].split()[0]}**."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--deals", type=int, default=2)
    tasks = make_tasks(parser.parse_args().deals)
    print(f"{len(tasks['prompt'])} prompts")
    for name, model in (
        ("the first legal card", scripted_model),
        ("no card", lambda prompt: "Hm."),
    ):
        rewards = reward(completions=list(map(model, tasks["prompt"])), **tasks)
        print(f"Mean reward for {name}: {np.mean(rewards):+.2f}")


if __name__ == "__main__":
    main()
