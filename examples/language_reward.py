"""Prompts and a reward for RL on language models: each reply is worth what its card is.

pip install ".[data]"
python examples/language_reward.py --deals 2

pip install trl
python examples/language_reward.py --train HuggingFaceTB/SmolLM2-135M-Instruct --steps 3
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


def reward(completions: list[Any], values: list[list[float]], **unused: Any) -> list[float]:
    """0 for the best card and less for others. An unusable reply is a point below the worst."""
    rewards = []
    for completion, row in zip(completions, values, strict=True):
        # A chat's completion is a list of messages, and one that only calls a tool has no content.
        reply = completion if isinstance(completion, str) else completion[-1].get("content") or ""
        try:
            rewards.append(row[hearts_env.read_action(reply, np.isfinite(row))])
        except hearts_env.IllegalActionError:
            rewards.append(float(np.nanmin(row)) - 1)
    return rewards


def train(model: str, tasks: dict[str, list[Any]], steps: int, out: str) -> None:
    """GRPO on a chat model, with one prompt a step, which is enough to try the loop."""
    import datasets
    import torch
    import trl

    chats = [[{"role": "user", "content": prompt}] for prompt in tasks["prompt"]]
    dataset = datasets.Dataset.from_dict(tasks | {"prompt": chats})
    sizes = {"per_device_train_batch_size": 4, "num_generations": 4, "max_completion_length": 16}
    gpu = torch.cuda.is_available()
    settings = trl.GRPOConfig(out, max_steps=steps, logging_steps=1, bf16=gpu, **sizes)
    trl.GRPOTrainer(model, reward_funcs=reward, args=settings, train_dataset=dataset).train()


def scripted_model(prompt: str) -> str:
    return f"Answer: {prompt.split('Legal: ')[1].split()[0]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--deals", type=int, default=2)
    parser.add_argument("--train", metavar="MODEL", help="a chat model to train with TRL")
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--out", default="runs/grpo", help="where TRL saves the model")
    options = parser.parse_args()
    tasks = make_tasks(options.deals)
    print(f"{len(tasks['prompt'])} prompts")
    for name, model in (
        ("the first legal card", scripted_model),
        ("no card", lambda prompt: "Hm."),
    ):
        rewards = reward(completions=list(map(model, tasks["prompt"])), **tasks)
        print(f"Mean reward for {name}: {np.mean(rewards):+.2f}")
    if options.train:
        train(options.train, tasks, options.steps, options.out)


if __name__ == "__main__":
    main()
