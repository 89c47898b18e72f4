"""A DeBERTa-v3 classifier as an ONNX graph, built straight from its weights.

The texts of a batch have one length, so the graph needs no padding and no mask, and no text's
result depends on another's.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from quality_pipeline.records import Json

Array = NDArray[Any]
WORDS = "deberta.embeddings.word_embeddings.weight"

_RUNTIME = "com.microsoft"  # the domain of onnxruntime's fused operators
_EXPECTED = {
    "model_type": "deberta-v2",
    "hidden_act": "gelu",
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
    "relative_attention": True,
    "share_att_key": True,
    "type_vocab_size": 0,
}
_BY_LENGTH = ("length", "skew_start", "skew_end", "skew_shape", "query_to_key", "key_to_query")


def check_config(config: Json) -> None:
    """Raises ValueError for a model that this graph would get wrong."""
    differing = [name for name, value in _EXPECTED.items() if config.get(name) != value]
    if differing or config.get("conv_kernel_size"):
        name = differing[0] if differing else "conv_kernel_size"
        raise ValueError(f"it is not a DeBERTa-v3 model: its {name} is {config.get(name)!r}")


def inputs_for(length: int, config: Json) -> dict[str, Array]:
    """All that the graph needs beside the words' vectors."""
    distances = np.arange(2 * length) - (length - 1)
    values = (
        *([length], [length - 1], [length - 1 + length * (2 * length - 1)], [0, 0, length, -1]),
        *(_buckets(-distances, config), _buckets(distances, config)),
    )
    return {name: np.array(v, np.int64) for name, v in zip(_BY_LENGTH, values, strict=True)}


def _buckets(distances: Array, config: Json) -> Array:
    """The rows of the position table. Far distances share one, on a logarithmic scale."""
    span, farthest = config["position_buckets"], config["max_position_embeddings"] - 1
    near = span // 2
    far = np.log(np.maximum(abs(distances), near) / near) / np.log(farthest / near)
    bucket = np.sign(distances) * (np.ceil(far * (near - 1)) + near)
    rows: Array = np.where(abs(distances) <= near, distances, bucket) + span
    return rows.clip(0, 2 * span - 1)


class Graph:
    def __init__(self, weights: Mapping[str, Array], config: Json, *, int8: bool) -> None:
        self._weights, self._int8 = weights, int8
        self._heads, self._width = config["num_attention_heads"], config["hidden_size"]
        self._epsilon = config["layer_norm_eps"]
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        table = weights["deberta.encoder.rel_embeddings.weight"]
        scale, shift = self._of("deberta.encoder.LayerNorm")
        centred = table - table.mean(1, keepdims=True)
        self._positions = (
            centred / np.sqrt(table.var(1, keepdims=True) + self._epsilon) * scale + shift
        )
        hidden = self._normalised("words", "deberta.embeddings.LayerNorm")
        for layer in range(layers := config["num_hidden_layers"]):
            hidden = self._layer(hidden, f"deberta.encoder.layer.{layer}.", layer == layers - 1)
        pooled = self._op("Gelu", self._exact(hidden, *self._of("pooler.dense")), domain=_RUNTIME)
        self._logits = self._exact(pooled, *self._of("classifier"))

    def serialised(self) -> bytes:
        declare = helper.make_tensor_value_info
        inputs = [declare("words", TensorProto.FLOAT, ["texts", "tokens", self._width])]
        inputs += [declare(name, TensorProto.INT64, [None]) for name in _BY_LENGTH]
        outputs = [declare(self._logits, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "entailment", inputs, outputs, self._constants)
        versions = [helper.make_opsetid("", 18), helper.make_opsetid(_RUNTIME, 1)]
        return bytes(
            helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString()
        )

    def _layer(self, hidden: str, name: str, is_last: bool) -> str:
        op, size = self._op, self._width // self._heads
        # DeBERTa divides each of its three attention terms by this; the query carries it for all.
        weight, bias = self._of(name + "attention.self.query_proj")
        scale = np.float32(1 / np.sqrt(3 * size))
        query = weight * scale, bias * scale
        key, value = (self._of(f"{name}attention.self.{of}_proj") for of in ("key", "value"))
        queries, keys, values = (
            op("Transpose", op("Reshape", part, [0, 0, self._heads, size]), perm=[0, 2, 1, 3])
            for part in self._linear(hidden, query, key, value)
        )
        by_distance = op(
            "Transpose", self._to_positions(keys, *query, "key_to_query"), perm=[0, 1, 3, 2]
        )
        scores = op("Add", self._to_positions(queries, *key, "query_to_key"), by_distance)
        scores = op("Add", scores, op("FusedMatMul", queries, keys, transB=1, domain=_RUNTIME))
        if is_last:  # the classifier reads only the first token
            scores, hidden = op("Slice", scores, [0], [1], [2]), op("Slice", hidden, [0], [1], [1])
        heard = op("Transpose", op("MatMul", op("Softmax", scores), values), perm=[0, 2, 1, 3])
        hidden = self._added(
            op("Reshape", heard, [0, 0, self._width]), hidden, name + "attention.output"
        )
        (wide,) = self._linear(hidden, self._of(name + "intermediate.dense"))
        return self._added(op("Gelu", wide, domain=_RUNTIME), hidden, name + "output")

    def _to_positions(self, tokens: str, weight: Array, bias: Array, rows: str) -> str:
        """Each token against the distance to each other token."""
        op = self._op
        table = (self._positions @ weight.T + bias).reshape(len(self._positions), self._heads, -1)
        used = op("Gather", table.transpose(1, 0, 2).copy(), rows, axis=1)
        by_distance = op("FusedMatMul", tokens, used, transB=1, domain=_RUNTIME)
        # Read in rows that are one shorter, each row shifts by one: distances become places.
        flat = op("Slice", op("Reshape", by_distance, [0, 0, -1]), "skew_start", "skew_end", [2])
        return op("Slice", op("Reshape", flat, "skew_shape"), [0], "length", [3])

    def _added(self, tokens: str, residual: str, name: str) -> str:
        (changed,) = self._linear(tokens, self._of(f"{name}.dense"))
        return self._normalised(self._op("Add", changed, residual), f"{name}.LayerNorm")

    def _normalised(self, tokens: str, name: str) -> str:
        return self._op("LayerNormalization", tokens, *self._of(name), epsilon=self._epsilon)

    def _linear(self, tokens: str, *layers: tuple[Array, Array]) -> list[str]:
        if not self._int8:
            return [self._exact(tokens, *layer) for layer in layers]
        op, middle, results = self._op, np.uint8(128), []
        # Each token has a scale of its own, so that the other texts of a batch change nothing.
        peak = op("ReduceMax", op("Abs", tokens), [-1])
        small = op("QuantizeLinear", op("Div", tokens, peak), np.float32(1 / 127), middle)
        for weight, bias in layers:
            step = abs(weight).max(1) / 63  # with all eight bits, AVX2's sums overflow
            rounded = np.round(weight.T / step).astype(np.int8)
            product = op(
                "MatMulIntegerToFloat",
                small,
                rounded,
                np.float32(1 / 127),
                step,
                middle,
                domain=_RUNTIME,
            )
            results.append(op("Add", op("Mul", product, peak), bias))
        return results

    def _exact(self, tokens: str, weight: Array, bias: Array) -> str:
        return self._op("Add", self._op("MatMul", tokens, weight.T), bias)

    def _of(self, name: str) -> tuple[Array, Array]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Adds a node, and gives its output's name. An input that is no name is a constant."""
        names = []
        for given in inputs:
            if not isinstance(given, str):
                constant = numpy_helper.from_array(np.asarray(given), f"c{len(self._constants)}")
                self._constants.append(constant)
            names.append(given if isinstance(given, str) else self._constants[-1].name)
        self._nodes.append(helper.make_node(kind, names, [f"n{len(self._nodes)}"], **attributes))
        return str(self._nodes[-1].output[0])
