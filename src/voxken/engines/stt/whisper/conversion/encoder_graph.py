"""Whisper's encoder as an ONNX graph."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from voxken.core.audio import Floats
from voxken.engines.stt.whisper.conversion.layers import Layers
from voxken.engines.stt.whisper.conversion.merging import Rows, merged
from voxken.runtime.graph import Graph
from voxken.runtime.quantise import convolution, float_linear


@dataclass(frozen=True, slots=True)
class Survey:
    """What one full-window run shows of an encoder."""

    frozen: list[Floats]  # the sinks' keys, then values, [group, width], for each attention
    loud_neurons: list[NDArray[np.int64]]  # in each layer: too large to share an int8 scale


class EncoderGraph(Layers):
    """`Padding.feeds` -> positions, log weights, and each decoder layer's keys and values.

    `rows` picks convolution outputs, and `positions` says where in the 30 s window each stands.
    The frozen sinks follow them in every attention, where each row weighs as much as its count.
    With `merges`, each layer merges the rows that have grown alike. A graph of only some of the
    layers hands on `Rows`, or takes them.

    Without a survey, the graph outputs instead what one is made from: every key and value,
    then each layer's neuron peaks, then each layer's norms by position.
    """

    def build(self, survey: Survey | None, layers: range, *, merges: bool = False) -> Graph:
        graph, op = self.graph, self.op
        self._survey, self._attentions_before = survey, layers.start
        self._keys_and_values: list[str] = []
        self._peaks: list[str] = []
        sink_counts = graph.input("sink_counts", ["sinks"])
        tolerance = graph.input("tolerance", [1])

        def log_weights(live: Rows) -> str:
            return op("Log", op("Concat", live.counts, sink_counts, axis=0))

        counts, positions = (graph.input(name, ["live"]) for name in ("counts", "positions"))
        if layers.start:
            x = graph.input("states", ["live", self.spec.width], graph.floats)
        else:
            x = self.embedded(op("Cast", positions, to=TensorProto.INT64))
        live, norms = Rows(x, counts, positions), []
        for index in layers:
            weights = graph.from_float32(log_weights(live))
            live = live._replace(states=self.attend(live.states, index, weights))
            if merges:
                live = merged(graph, live, self.spec.width, tolerance)
            live = live._replace(states=self.feed_forward(live.states, index))
            norms += [] if survey else [op("ReduceL2", live.states, [1], keepdims=0)]
        weights, wide = live.counts, [live.states]
        if layers.stop == self.weights.config["encoder_layers"]:
            weights, wide = log_weights(live), [*map(self.by_head, self.heard(live.states))]
        if survey:
            graph.output(live.positions)
            graph.output(weights)
        for tensor in wide if survey else [*self._keys_and_values, *self._peaks, *norms]:
            graph.output(tensor, graph.floats)
        return graph

    def embedded(self, positions: str) -> str:
        graph, op = self.graph, self.op
        x = graph.from_float32(graph.input("mel", ["frames", self.spec.mel_bins]))
        for stride, linear in ((1, float_linear), (2, self._linear)):
            weights = self.weights.linear(f"encoder.conv{stride}")
            x = op("Gelu", convolution(graph, x, *weights, linear, stride=stride))
        x = op("Gather", x, graph.input("rows", ["live"], np.int64))
        return op("Add", x, op("Gather", self.weights["encoder.embed_positions.weight"], positions))

    def heard(self, x: str) -> list[str]:
        x = self.norm(x, "encoder.layer_norm")
        return [
            self.with_sinks(self.layer(x, f"decoder.layers.{index}.encoder_attn.{part}_proj"))
            for index in range(self.spec.layers)
            for part in "kv"
        ]

    def with_sinks(self, x: str) -> str:
        self._keys_and_values.append(x)
        if self._survey is None:
            return x
        frozen = self._survey.frozen[2 * self._attentions_before + len(self._keys_and_values) - 1]
        return self.op("Concat", x, frozen, axis=0)

    def attend(self, x: str, index: int, log_weights: str) -> str:
        op, name = self.op, f"encoder.layers.{index}.self_attn"
        normed = self.norm(x, f"{name}_layer_norm")
        key, value = (self.with_sinks(self.layer(normed, f"{name}.{part}_proj")) for part in "kv")
        # The fused kernel needs no [head, position, position] scratch, but it takes no bias. So
        # each head gains a column, 1 in the query and the log weight in the key.
        weight, bias = self.projection(f"{name}.q_proj")
        ends = np.arange(1, self.spec.heads + 1) * self.head_size
        query = self.dense(normed, np.insert(weight, ends, 0, axis=0), np.insert(bias, ends, 1))
        column = op("Expand", op("Unsqueeze", log_weights, [1, 2]), [1, self.spec.heads, 1])
        key = op("Concat", op("Reshape", key, [0, self.spec.heads, -1]), column, axis=2)
        wide = self.spec.width + self.spec.heads
        attended = op(
            "MultiHeadAttention",
            *(op("Reshape", part, [1, -1, wide]) for part in (query, key)),
            op("Unsqueeze", value, [0]),
            num_heads=self.spec.heads,
            scale=1.0,
        )
        return self.add(x, op("Squeeze", attended, [0]), f"{name}.out_proj")

    def feed_forward(self, x: str, index: int) -> str:
        op, name = self.op, f"encoder.layers.{index}"
        normed = self.norm(x, f"{name}.final_layer_norm")
        up, up_bias = self.weights.linear(f"{name}.fc1")
        down, down_bias = self.weights.linear(f"{name}.fc2")
        if self._survey and len(loud := self._survey.loud_neurons[index]):
            hidden = op("Gelu", float_linear(self.graph, normed, up[loud], up_bias[loud]))
            x = op("Add", x, float_linear(self.graph, hidden, down[:, loud], None))
            up[loud], up_bias[loud] = 0, 0
        hidden = op("Gelu", self.dense(normed, up, up_bias))
        if not self._survey:
            self._peaks.append(op("ReduceMax", hidden, [0], keepdims=0))
        return op("Add", x, self.dense(hidden, down, down_bias))
