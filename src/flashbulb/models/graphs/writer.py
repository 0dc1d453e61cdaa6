"""Writing one ONNX graph, with its weights streamed to a file beside it."""

from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 (teaches NumPy, and so safetensors, to read bfloat16)
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

Weights = NDArray[np.float32]
Shape = Sequence[int | str]

FUSED = "com.microsoft"
_WEIGHTS_FILE = "weights.bin"
# ONNX Runtime maps weights in place of copying them when they start on such a boundary.
_ALIGNMENT = 65536
# AVX2 adds pairs of uint8 * int8 products in 16 bits: full 8-bit weights would saturate.
_INT8_PEAK = 63
_BLOCK, _MIXED_BLOCK = 32, 64


def _mixing_matrix() -> Weights:
    """An orthogonal matrix whose entries all have one size: a Hadamard matrix, signs shuffled."""
    hadamard = reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 6)
    # RandomState's stream is frozen, so every machine builds the same graph.
    signs = np.random.RandomState(0).choice([-1, 1], (_MIXED_BLOCK, 1))
    return np.asarray(hadamard * signs / np.sqrt(_MIXED_BLOCK), dtype=np.float32)


_MIX = _mixing_matrix()


def mixed(weights: Weights) -> Weights:
    return (weights.reshape(-1, _MIXED_BLOCK) @ _MIX).reshape(weights.shape)


class GraphWriter:
    """Collects nodes. Methods that add one return the name of its output."""

    def __init__(self, checkpoint: Path, folder: Path) -> None:
        self._checkpoint: Any = safe_open(checkpoint, framework="np")
        self._folder = folder
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []

    def weights(self, name: str) -> Weights:
        return np.asarray(self._checkpoint.get_tensor(name), dtype=np.float32)

    def input(self, name: str, dtype: type[np.generic], shape: Shape) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, value: str) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))

    def constant(self, array: NDArray[Any]) -> str:
        name = f"c{len(self._constants)}"
        if array.nbytes < _ALIGNMENT:
            self._constants.append(numpy_helper.from_array(array, name))
            return name
        with (self._folder / _WEIGHTS_FILE).open("ab") as file:
            file.write(bytes(-file.tell() % _ALIGNMENT))
            place = {"location": _WEIGHTS_FILE, "offset": file.tell(), "length": array.nbytes}
            file.write(array.tobytes())
        tensor = TensorProto(
            name=name,
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=TensorProto.EXTERNAL,
        )
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self._constants.append(tensor)
        return name

    def layer(self, name: str) -> tuple[Weights, Weights]:
        weight, names = self.weights(f"{name}.weight"), self._checkpoint.keys()
        has_bias = f"{name}.bias" in names
        return weight, self.weights(f"{name}.bias") if has_bias else np.zeros(len(weight), "f4")

    def parameter(self, name: str) -> str:
        return self.constant(self.weights(name))

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, dtype=np.int64))

    def ops(self, kind: str, inputs: Sequence[str], count: int, **attributes: Any) -> list[str]:
        outputs = [f"n{len(self._nodes)}_{index}" for index in range(count)]
        self._nodes.append(helper.make_node(kind, inputs, outputs, **attributes))
        return outputs

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        return self.ops(kind, inputs, 1, **attributes)[0]

    def reshape(self, x: str, *shape: int) -> str:
        return self.op("Reshape", x, self.integers(*shape))

    def linear(self, x: str, weight: Weights, bias: Weights | None = None) -> str:
        """`x @ weight.T + bias`, with `weight` laid out as PyTorch has it."""
        product = self.op("MatMul", x, self.constant(weight.T))
        return product if bias is None else self.op("Add", product, self.constant(bias))

    def linear_int8(self, x: str, weight: Weights, bias: Weights) -> str:
        """`linear` in 8-bit arithmetic, with one scale for each output channel."""
        scale = np.maximum(np.abs(weight).max(axis=1), 1e-12) / np.float32(_INT8_PEAK)
        rounded = np.rint(weight.T / scale).astype(np.int8)
        operands = [self.constant(rounded), self.constant(scale), "", self.constant(bias)]
        return self.op("DynamicQuantizeMatMul", x, *operands, domain=FUSED)

    def linear_mixed(self, x: str, weight: Weights, bias: Weights) -> str:
        """`linear_int8`, where a few channels are so large that they would use up the range.

        Mixing each block of 64 channels spreads them out, and mixing the weights alike leaves the
        product unchanged. It needs no calibration data.
        """
        blocks = self.op("MatMul", self.reshape(x, -1, _MIXED_BLOCK), self.constant(_MIX))
        return self.linear_int8(self.reshape(blocks, 1, -1, weight.shape[1]), mixed(weight), bias)

    def linear_blocks(self, x: str, weight: Weights) -> str:
        """`linear` in 8 bits, with a scale for each block of weights and of `x`.

        It is slower than `linear_int8` on many rows, but one huge value spoils only its block.
        """
        blocks = weight.reshape(len(weight), -1, _BLOCK)
        scale = np.maximum(np.abs(blocks).max(axis=2), 1e-12) / np.float32(127)
        rounded = (np.rint(blocks / scale[:, :, None]) + 128).astype(np.uint8)
        return self.op(
            "MatMulNBits",
            *(x, self.constant(rounded), self.constant(scale)),
            N=weight.shape[0],
            K=weight.shape[1],
            bits=8,
            block_size=_BLOCK,
            accuracy_level=4,
            domain=FUSED,
        )

    def save(self) -> None:
        graph = helper.make_graph(
            self._nodes, self._folder.name, self._inputs, self._outputs, self._constants
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
        (self._folder / "model.onnx").write_bytes(model.SerializeToString())
