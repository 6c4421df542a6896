"""SigLIP's picture and text towers as ONNX graphs, built from the published weights.

Building them here keeps PyTorch out of a plain install, and lets the large products run in int8.
"""

from pathlib import Path
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper
from safetensors import safe_open

from impasto.graphs import WEIGHT_LEVELS, Floats
from impasto.tagging.siglip import SIDE, TAPPED_LAYERS, TOKENS, WIDTH

PATCH, HEADS, LAYERS = 16, 12, 12
RUNTIME_OPS = {"DynamicQuantizeMatMul", "FastGelu", "MultiHeadAttention"}


def picture_tower(checkpoint: Path, int8: bool) -> bytes:
    """pixels [n, 224, 224, 3] -> features [n, 5, 768]: the embedding, then each tapped layer's mean."""
    tower = _Tower(checkpoint, "vision_model", int8)
    op, grid = tower.op, SIDE // PATCH
    pixels = op("Sub", op("Cast", "pixels", to=TensorProto.FLOAT), np.float32(127.5))
    patches = op("Transpose", op("Reshape", pixels, [0, grid, PATCH, grid, PATCH * 3]), perm=[0, 1, 3, 2, 4])
    kernel, bias = tower.layer("embeddings.patch_embedding")
    matrix = kernel.transpose(2, 3, 1, 0).reshape(-1, WIDTH) / 127.5
    tokens = op("Add", op("MatMul", op("Reshape", patches, [0, grid * grid, -1]), matrix), bias)
    states = tower.encode(tokens)
    embedding = tower.pool(tower.norm(states[-1], "post_layernorm"))
    means = [op("ReduceMean", op("LpNormalization", states[layer]), [1]) for layer in TAPPED_LAYERS]
    features = op("LpNormalization", op("Concat", embedding, *means, axis=1))
    return tower.export(helper.make_tensor_value_info("pixels", TensorProto.UINT8, ["n", SIDE, SIDE, 3]), features)


def text_tower(checkpoint: Path, int8: bool) -> bytes:
    """tokens [n, 64] -> embeddings [n, 768]."""
    tower = _Tower(checkpoint, "text_model", int8)
    op, table = tower.op, tower.weight("embeddings.token_embedding.weight").astype(np.float16)
    states = tower.encode(op("Cast", op("Gather", table, "tokens"), to=TensorProto.FLOAT))
    last = tower.norm(op("Gather", states[-1], np.int64(TOKENS - 1), axis=1), "final_layer_norm")
    embedding = op("LpNormalization", op("Gemm", last, *tower.layer("head"), transB=1))
    return tower.export(helper.make_tensor_value_info("tokens", TensorProto.INT64, ["n", TOKENS]), embedding)


class _Tower:
    """A transformer under construction. Methods take and return the names of tensors."""

    def __init__(self, checkpoint: Path, prefix: str, int8: bool) -> None:
        self._checkpoint, self._prefix, self._int8 = safe_open(checkpoint, "numpy"), prefix, int8
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def weight(self, name: str) -> Floats:
        return np.asarray(self._checkpoint.get_tensor(f"{self._prefix}.{name}"))

    def layer(self, name: str) -> tuple[Floats, Floats]:
        return self.weight(f"{name}.weight"), self.weight(f"{name}.bias")

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output, domain = f"{kind}_{len(self._nodes)}", "com.microsoft" if kind in RUNTIME_OPS else ""
        self._nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def encode(self, tokens: str) -> list[str]:
        """The state before the first layer and after each one."""
        states = [self.op("Add", tokens, self.weight("embeddings.position_embedding.weight"))]
        for layer in (f"encoder.layers.{index}" for index in range(LAYERS)):
            normed = self.norm(states[-1], f"{layer}.layer_norm1")
            parts = (self._linear(normed, *self.layer(f"{layer}.self_attn.{part}_proj")) for part in "qkv")
            state = self.op("Add", states[-1], self._attend(*parts, output=f"{layer}.self_attn.out_proj"))
            states.append(self._feed_forward(state, f"{layer}.layer_norm2", f"{layer}.mlp"))
        return states

    def pool(self, tokens: str) -> str:
        """One learned probe attends to all patches."""
        weights = np.split(self.weight("head.attention.in_proj_weight"), 3)
        biases = np.split(self.weight("head.attention.in_proj_bias"), 3)
        probe = self.weight("head.probe") @ weights[0].T + biases[0]
        query = self.op("Expand", probe, self.op("Concat", self.op("Shape", tokens, end=1), [1, WIDTH], axis=0))
        key, value = (self._linear(tokens, weights[part], biases[part]) for part in (1, 2))
        pooled = self._attend(query, key, value, output="head.attention.out_proj")
        return self._feed_forward(pooled, "head.layernorm", "head.mlp")

    def norm(self, tokens: str, name: str) -> str:
        return self.op("LayerNormalization", tokens, *self.layer(name), epsilon=1e-6)

    def export(self, source: ValueInfoProto, output: str) -> bytes:
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, self._prefix, [source], [result], self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString())

    def _attend(self, *query_key_value: str, output: str) -> str:
        attended = self.op("MultiHeadAttention", *query_key_value, num_heads=HEADS)
        return self._linear(attended, *self.layer(output))

    def _feed_forward(self, tokens: str, norm: str, mlp: str) -> str:
        hidden = self.op("FastGelu", self._linear(self.norm(tokens, norm), *self.layer(f"{mlp}.fc1")))
        return self.op("Add", tokens, self._linear(hidden, *self.layer(f"{mlp}.fc2")))

    def _linear(self, tokens: str, weight: Floats, bias: Floats) -> str:
        if not self._int8:
            return self.op("Add", self.op("MatMul", tokens, weight.T), bias)
        step = np.abs(weight).max(axis=1) / WEIGHT_LEVELS
        levels = np.rint(weight / step[:, None]).astype(np.int8).T
        # A few tokens are far larger than the rest, so each one is quantised at its own scale.
        scale = self.op("ReduceMax", self.op("Abs", tokens), [-1])
        product = self.op("DynamicQuantizeMatMul", self.op("Div", tokens, scale), levels, step)
        return self.op("Add", self.op("Mul", product, scale), bias)

    def _constant(self, value: Any) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(value), f"constant_{len(self._constants)}"))
        return str(self._constants[-1].name)
