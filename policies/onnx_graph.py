"""Builds an ONNX graph from expressions. Tracing would not do: the heads run compiled kernels and remember states."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

_OPSET, _IR_VERSION = 18, 8  # old ones, which most runtimes read


@dataclass(frozen=True)
class Value:
    """A tensor in a graph. The other operand may also be an array or a number."""

    graph: "Graph"
    name: str

    def then(self, operator: str, *others: Any, **attributes: Any) -> "Value":
        return self.graph.node(operator, self, *others, **attributes)[0]

    def take(self, positions: Any, axis: int = 0) -> "Value":
        return self.then("Gather", positions, axis=axis)

    def pick(self, columns: Any) -> "Value":
        """`take` along the second of two axes, by an operator that is several times faster at it."""
        return self.then("GatherElements", self.for_each_row(columns), axis=1)

    def for_each_row(self, row: Any) -> "Value":
        """`row` (n,) repeated to shape (batch, n)."""
        return self.graph.constant(row).then("Expand", self.then("Shape", end=1).then("Concat", [1], axis=0))

    def columns(self, span: slice) -> "Value":
        return self.then("Slice", [span.start], [span.stop], [1])

    def reshape(self, *shape: int) -> "Value":
        """A 0 keeps that axis as it is."""
        return self.then("Reshape", shape)

    def sum(self, axis: int) -> "Value":
        return self.then("ReduceSum", [axis], keepdims=0)

    def as_float(self) -> "Value":
        return self.then("Cast", to=onnx.TensorProto.FLOAT)

    def as_int(self) -> "Value":
        return self.then("Cast", to=onnx.TensorProto.INT64)

    def __add__(self, other: Any) -> "Value":
        return self.then("Add", other)

    def __sub__(self, other: Any) -> "Value":
        return self.then("Sub", other)

    def __mul__(self, other: Any) -> "Value":
        return self.then("Mul", other)

    def __matmul__(self, other: Any) -> "Value":
        return self.then("MatMul", other)


class Graph:
    """A function from `observation` (batch, entries) to `logits` (batch, actions)."""

    def __init__(self) -> None:
        self.observation = Value(self, "observation")
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def constant(self, value: Any) -> Value:
        """Whole numbers become int64, and all others float32."""
        if isinstance(value, Value):
            return value
        array = value.numpy(force=True) if isinstance(value, torch.Tensor) else np.asarray(value)
        array = array.astype(np.int64 if array.dtype.kind in "iu" else np.float32)
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return Value(self, self._constants[-1].name)

    def node(self, operator: str, *inputs: Any, n_outputs: int = 1, **attributes: Any) -> list[Value]:
        outputs = [f"{operator}_{len(self._nodes)}_{output}" for output in range(n_outputs)]
        self._nodes.append(helper.make_node(operator, [self.constant(x).name for x in inputs], outputs, **attributes))
        return [Value(self, name) for name in outputs]

    def model(self, logits: Value, n_entries: int, n_actions: int, metadata: Mapping[str, str]) -> onnx.ModelProto:
        inputs, outputs = [
            [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", size])]
            for name, size in (("observation", n_entries), ("logits", n_actions))
        ]
        nodes = [*self._nodes, helper.make_node("Identity", [logits.name], ["logits"])]
        model = helper.make_model(
            helper.make_graph(nodes, "policy", inputs, outputs, self._constants),
            opset_imports=[helper.make_opsetid("", _OPSET)],
            ir_version=_IR_VERSION,
            producer_name="qblue export",
        )
        helper.set_model_props(model, dict(metadata))
        return model
