"""An int8 encoder in floating point. The int8 operators exist only for CPUs, and a GPU would hand each one back."""

import numpy as np
import onnx
from onnx import helper, numpy_helper


def in_float(encoder: bytes) -> bytes:
    model = onnx.load_from_string(encoder)
    graph = model.graph
    stored = {tensor.name: tensor for tensor in graph.initializer}

    def read(name: str) -> np.ndarray:
        return numpy_helper.to_array(stored[name]).astype(np.float32)

    def product(values: str, weights: np.ndarray, result: str) -> onnx.NodeProto:
        graph.initializer.append(numpy_helper.from_array(weights, f"{result}.weights"))
        return helper.make_node("MatMul", [values, f"{result}.weights"], [result])

    nodes = []
    for node in graph.node:
        match node.op_type, list(node.input), list(node.output):
            case "DynamicQuantizeMatMul", [values, weights, scale, _, bias], [result]:
                nodes.append(product(values, read(weights) * read(scale), f"{result}.product"))
                nodes.append(helper.make_node("Add", [f"{result}.product", bias], [result]))
            case "DynamicQuantizeLinear", [values], [quantised, scale, _]:
                nodes.append(helper.make_node("Identity", [values], [quantised]))
                nodes.append(helper.make_node("Constant", [], [scale], value_float=1.0))
            case "MatMulInteger", [values, weights, _, zero], [result]:
                nodes.append(product(values, read(weights) - read(zero), result))
            case _:
                nodes.append(node)
    graph.ClearField("node")
    graph.ClearField("value_info")
    graph.node.extend(nodes)
    return model.SerializeToString()
