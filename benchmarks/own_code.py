"""What the trainer adds to a user's module, and what a hook or a callback adds to the trainer."""

import contextlib
import io
import itertools
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.timing import Figure, Stopwatch

EXAMPLE = Path(__file__).parents[1] / "examples" / "token_gru.toml"
UPDATES_PER_STOPWATCH_SECOND = 20
WARM_UP_UPDATES = 5
"""In its first 20 steps, the optimiser renews its basis far more often."""


def no_loss(batch: Any) -> Any:
    return batch.logits.new_zeros(())


def usual_reward(deals: Any) -> Any:
    return deals.reward


def no_trick_reward(tricks: Any) -> Any:
    return tricks.cards.new_zeros(tricks.cards.shape)


def _update_seconds(
    config: Any, updates: int, settings: dict[str, Any], *watching: Any
) -> list[float]:
    """The processor time of each update of a real run, after the warm-up."""
    from hearts_training import StopTraining, train

    times: list[float] = []

    def note(metrics: Any) -> None:
        times.append(time.process_time())
        if len(times) == WARM_UP_UPDATES + updates:
            raise StopTraining

    settings = settings | {"deals": 10**9, "workers": 1, "device": "cpu", "monitor.opponents": []}
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
        train(config, out=folder, overrides=settings, callbacks=[*watching, note])
    return [later - earlier for earlier, later in itertools.pairwise(times[WARM_UP_UPDATES - 1 :])]


def _outside_the_module(updates: int) -> float:
    """The module's forward and backward passes are run again alone. Its optimiser is ours."""
    import torch

    from examples.token_gru import TrickReader

    calls: list[tuple[Any, Any, bool]] = []

    def note(module: Any, given: Any) -> None:
        if isinstance(module, TrickReader):
            calls.append((module, given[0], module.training))

    def drop_the_warm_up(metrics: Any) -> None:
        if metrics["update"] == WARM_UP_UPDATES:
            calls.clear()

    with torch.nn.modules.module.register_module_forward_pre_hook(note):
        whole = sum(_update_seconds(EXAMPLE, updates, {}, drop_the_warm_up))
    started = time.process_time()
    for module, tokens, learning in calls:
        with torch.set_grad_enabled(learning):
            outputs = module.train(learning)(tokens)
        if learning:
            torch.autograd.grad(sum(map(torch.sum, outputs.values())), list(module.parameters()))
    return 1 - (time.process_time() - started) / whole


def figures(watch: Stopwatch) -> Iterator[Figure]:
    updates = max(2, round(watch.seconds * UPDATES_PER_STOPWATCH_SECOND))
    yield Figure(
        "Outside the module, in `token_gru`", 100 * _outside_the_module(updates), "% of the time"
    )
    for name, hooks, callbacks in [
        ("callback", {}, [lambda metrics: None]),
        ("`hooks.loss`", {"loss": no_loss}, []),
        ("`hooks.reward`", {"reward": usual_reward}, []),
        ("`hooks.trick_reward`", {"trick_reward": no_trick_reward}, []),
    ]:
        # With one seed, the two runs do the same work in each update.
        plain = _update_seconds("quick", updates, {})
        hooked = _update_seconds("quick", updates, {"hooks": hooks}, *callbacks)
        ratio = statistics.median(
            with_it / without for with_it, without in zip(hooked, plain, strict=True)
        )
        yield Figure(f"An empty {name}, in `quick`", round(100 * (ratio - 1), 1), "% more time")
