"""The parts that the encoder's and the decoder's graphs share."""

import numpy as np
from numpy.typing import DTypeLike

from voxken.core.audio import Floats
from voxken.engines.stt.whisper.conversion.checkpoint import Checkpoint
from voxken.engines.stt.whisper.spec import Spec
from voxken.runtime.graph import Graph
from voxken.runtime.quantise import Linear


class Layers:
    def __init__(
        self, checkpoint: Checkpoint, spec: Spec, linear: Linear, floats: DTypeLike = np.float32
    ) -> None:
        self.weights, self.spec, self._linear = checkpoint, spec, linear
        self.graph = Graph(floats)
        self.op = self.graph.op
        self.head_size = spec.width // spec.heads

    def dense(self, x: str, weight: Floats, bias: Floats | None) -> str:
        return self._linear(self.graph, x, weight, bias)

    def layer(self, x: str, name: str) -> str:
        return self.dense(x, *self.weights.linear(name))

    def norm(self, x: str, name: str) -> str:
        return self.op("LayerNormalization", x, *self.weights.linear(name), epsilon=1e-5)

    def projection(self, name: str) -> tuple[Floats, Floats]:
        """An attention projection; a query's has the softmax scale folded in."""
        weight, bias = self.weights.linear(name)
        scale = np.float32(self.head_size**-0.5 if name.endswith("q_proj") else 1)
        return weight * scale, bias * scale

    def by_head(self, x: str) -> str:
        """[position, width] to [head, position, size]."""
        x = self.op("Reshape", x, [0, -1, self.head_size])
        return self.op("Transpose", x, perm=[1, 0, 2])

    def add(self, x: str, update: str, name: str) -> str:
        return self.op("Add", x, self.layer(update, name))
