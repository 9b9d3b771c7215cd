"""Whisper's decoder as an ONNX graph."""

import numpy as np

from voxken.engines.stt.whisper.conversion.layers import Layers
from voxken.runtime.graph import Graph
from voxken.runtime.quantise import Linear


class DecoderGraph(Layers):
    """Embedded tokens and both caches -> states, rough logits, alignment, the grown cache."""

    def build(self, shortlist: Linear) -> Graph:
        graph, op, spec = self.graph, self.op, self.spec
        x = graph.from_float32(graph.input("embedded", ["new", spec.width]))
        mask = graph.from_float32(graph.input("mask", ["new", "all"]))
        log_weights = graph.from_float32(graph.input("log_weights", ["new", "kept"]))
        scored = graph.input("scored", ["scored"], np.int64)  # the rows that get logits
        grown, alignments = [], []
        for index in range(spec.layers):
            name = f"decoder.layers.{index}"
            normed = self.norm(x, f"{name}.self_attn_layer_norm")
            query, *new = self.heads(normed, [f"{name}.self_attn.{part}_proj" for part in "qkv"])
            key, value = (
                op("Concat", past, fresh, axis=1)
                for past, fresh in zip(self.cache("past", index), new, strict=True)
            )
            grown += [key, value]
            x = self.add(x, self.attend(query, key, value, mask)[0], f"{name}.self_attn.out_proj")

            normed = self.norm(x, f"{name}.encoder_attn_layer_norm")
            (query,) = self.heads(normed, [f"{name}.encoder_attn.q_proj"])
            key, value = self.cache("kept", index)
            attended, attention = self.attend(query, key, value, log_weights)
            x = self.feed_forward(self.add(x, attended, f"{name}.encoder_attn.out_proj"), name)
            if heads := [head for layer, head in self.weights.alignment_heads if layer == index]:
                alignments.append(op("Gather", attention, heads))

        states = self.norm(x, "decoder.layer_norm")
        table = self.weights["decoder.embed_tokens.weight"][: spec.end + 1]
        # The mean row shifts every logit alike, so it need not spend any of the four bits.
        logits = shortlist(graph, op("Gather", states, scored), table - table.mean(axis=0), None)
        alignment = op("ReduceMean", op("Concat", *alignments, axis=0), [0], keepdims=0)
        for tensor in (states, logits, alignment):
            graph.output(graph.to_float32(tensor))
        for tensor in grown:
            graph.output(tensor, graph.floats)
        return graph

    def cache(self, kind: str, layer: int) -> list[str]:
        shape: list[int | str] = [self.spec.heads, kind, self.head_size]
        names = (f"{kind}_{2 * layer + part}" for part in (0, 1))
        return [self.graph.input(name, shape, self.graph.floats) for name in names]

    def heads(self, x: str, names: list[str]) -> list[str]:
        """The named projections of `x` in one product, each as [head, position, size]."""
        weights, biases = zip(*map(self.projection, names), strict=True)
        x = self.by_head(self.dense(x, np.concatenate(weights), np.concatenate(biases)))
        if len(names) == 1:
            return [x]
        return self.graph.ops(len(names), "Split", x, axis=0, num_outputs=len(names))

    def attend(self, query: str, key: str, value: str, bias: str) -> tuple[str, str]:
        """The attended values as [position, width], and the attention itself."""
        logits = self.op("Add", self.op("FusedMatMul", query, key, transB=1), bias)
        attention = self.op("Softmax", logits)
        x = self.op("Transpose", self.op("MatMul", attention, value), perm=[1, 0, 2])
        return self.op("Reshape", x, [0, -1]), attention

    def feed_forward(self, x: str, name: str) -> str:
        hidden = self.layer(self.norm(x, f"{name}.final_layer_norm"), f"{name}.fc1")
        return self.add(x, self.op("Gelu", hidden), f"{name}.fc2")
