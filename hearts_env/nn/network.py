"""A network's weights, laid out for the kernels of `forward`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hearts_env.engine.state import record_dtype
from hearts_env.errors import HeartsError
from hearts_env.nn.layers import MAX_DEPTH, STAGES, Architecture, Layers
from hearts_env.nn.matrix import PANEL, aligned, panels

Weights = Mapping[str, np.ndarray]

_BY_LAYER = (np.int64, 2 * MAX_DEPTH + 3)  # With one to spare, for a look at the next.
NETWORK = record_dtype(
    first=(np.int64, len(STAGES) + 1),  # Each stage's first layer, and then the number of layers.
    room=np.int64,  # The most floats that a layer reads or writes.
    scores_shown=np.bool_,
    sampled=np.bool_,
    any_rules=np.bool_,
    inputs=_BY_LAYER,
    outputs=_BY_LAYER,
    activation=_BY_LAYER,
    residual=_BY_LAYER,
    address=_BY_LAYER,
)


class Network:
    """`packed` is one NETWORK, which points into this object's memory."""

    def __init__(self, layers: Layers, weights: Weights, any_rules: bool) -> None:
        self._panels = [_checked_panels(name, layers, weights) for name in layers]
        self.packed = np.zeros(1, NETWORK)
        network, stages = self.packed[0], [layer.stage for layer in layers.values()]
        network.first[:] = np.searchsorted(stages, range(len(STAGES) + 1))
        network.any_rules = any_rules
        for key in ("inputs", "outputs", "activation", "residual"):
            network[key][: len(layers)] = [getattr(layer, key) for layer in layers.values()]
        network.room = max(*network.inputs, *network.outputs) + PANEL
        self._point_at_panels()

    def __setstate__(self, fields: dict[str, Any]) -> None:
        self.packed, self._panels = fields["packed"].copy(), fields["_panels"]
        self._point_at_panels()

    def _point_at_panels(self) -> None:
        self._panels = [aligned(stored) for stored in self._panels]
        self.packed[0].address[: len(self._panels)] = [each.ctypes.data for each in self._panels]


def policy_network(architecture: Architecture, weights: Weights) -> Network:
    """`weights` are named as in the policy's own `state_dict`, and likewise below."""
    return Network(architecture.policy_layers(), weights, architecture.any_rules)


def critic_network(architecture: Architecture, weights: Weights) -> Network:
    return Network(architecture.critic_layers(), weights, architecture.any_rules)


def belief_network(architecture: Architecture, weights: Weights) -> Network:
    return Network(architecture.belief_layers(), weights, architecture.any_rules)


def under_prefix(prefix: str, named: Mapping[str, Any]) -> dict[str, Any]:
    start = f"{prefix}."
    return {k.removeprefix(start): v for k, v in named.items() if k.startswith(start)}


def _checked_panels(name: str, layers: Layers, weights: Weights) -> np.ndarray:
    """Kernels trust the sizes, so a file's own word for them is never enough."""
    inputs, outputs, biased = layers[name].inputs, layers[name].outputs, layers[name].bias
    weight = weights.get(f"{name}.weight", np.empty(0))
    bias = weights.get(f"{name}.bias", np.empty(0)) if biased else np.zeros(outputs, np.float32)
    if weight.shape != (outputs, inputs) or bias.shape != (outputs,):
        raise HeartsError(f"its weights do not fit its config, at the layer {name}.")
    if not np.isfinite(stored := panels(weight, bias)).all():
        raise HeartsError("some weights are not finite.")
    return stored
