"""Static quantisation of a graph's matrix products and convolutions to 8-bit integers.

Each input channel gets its own range, which is folded into the weights, as in SmoothQuant (Xiao et al. 2023).
"""

from typing import Any

import numpy as np

from figcls.engine.backends.quiet import load_openvino

FLOAT32 = {"INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False}
SMOOTHING = {"MatMul": 0.85, "Convolution": 0.5}
"""SmoothQuant's α: how much of the unevenness of the inputs' channels is moved into the weights."""
FEWEST_CHANNELS = 32


def weight_bits(core: Any) -> int:
    """8, or 7 on a processor without VNNI, whose sums of two products overflow. The largest ones are tried."""
    ov = load_openvino()
    x, ones = ov.opset13.parameter([1, 64, 64], np.float32), np.ones(64, np.float32)
    product = ov.opset13.matmul(_integers(x, 0 * ones, ones / 255), _weights(np.ones((64, 64)), 8)[0], False, True)
    found = core.compile_model(ov.Model([product], [x]), "CPU", FLOAT32)([np.ones((1, 64, 64), np.float32)])[0]
    return 8 if np.allclose(found, 64 * 255, rtol=0.01) else 7


def quantise(model: Any, core: Any, images: np.ndarray, bits: int) -> Any:
    """The ranges are those that `images` reach."""
    op = load_openvino().opset13
    layers = [(node, weights) for node in model.get_ordered_ops() if (weights := _quantisable(node)) is not None]
    ranges = _ranges(model, core, [node for node, _ in layers], images)
    for (node, W), (low, high, mean) in zip(layers, ranges, strict=True):
        kind, channels = node.get_type_name(), (-1, *[1] * (W.ndim - 2))
        if kind == "Convolution":  # its padding must stay zero
            if low.min() < 0:
                continue
            low, high = 0 * low, high + 0.05 * high.max()
        width, largest = high - low + 1e-6, np.abs(W).swapaxes(0, 1).reshape(len(low), -1).max(1) + 1e-8
        scale = width ** SMOOTHING[kind] / largest ** (1 - SMOOTHING[kind])
        span = scale * (width / scale).max()
        start = low - (span - width) * np.clip(-low / width, 0, 1)
        start, step, mean = (own.reshape(channels) for own in (start, span / 255, mean))
        x, (weights, rounded) = _integers(node.input_value(0), start, step), _weights(W * step, bits)
        bias = (W * mean - rounded * (mean - start) / step).reshape(len(W), -1).sum(1)  # exact for the mean input
        if kind == "Convolution":
            geometry = (node.get_attributes()[name] for name in ("strides", "pads_begin", "pads_end", "dilations"))
            y = op.add(op.convolution(x, weights, *geometry), _floats(bias.reshape(1, -1, 1, 1)))
        else:
            y = op.add(op.matmul(x, weights, False, True), _floats(bias))
        for reader in node.output(0).get_target_inputs():
            reader.replace_source_output(y.output(0))
    model.validate_nodes_and_infer_types()
    return model


def _quantisable(node: Any) -> np.ndarray | None:
    """A layer's weights, outputs first.

    The second layer of a transformer's MLP is left alone. A few of its inputs are a hundred times the rest, and it
    would cause most of the error.
    """
    if node.get_type_name() not in SMOOTHING or node.input_value(1).get_node().get_type_name() != "Constant":
        return None
    weights = node.input_value(1).get_node().get_data()
    if node.get_type_name() == "MatMul":
        shape = node.input_value(0).get_shape()
        is_plain = weights.ndim == 2 and node.get_attributes() == {"transpose_a": False, "transpose_b": True}
        if not is_plain or np.prod(list(shape)[:-1]) == 1 or weights.shape[1] > weights.shape[0]:
            return None
    return weights if weights.shape[1] >= FEWEST_CHANNELS else None


def _ranges(model: Any, core: Any, nodes: list[Any], images: np.ndarray) -> list[tuple[np.ndarray, ...]]:
    """The least, greatest and mean value of each input channel of each node."""
    ov, outputs = load_openvino(), []
    for node in nodes:
        x = node.input_value(0)
        axes = [0, 2, 3] if node.get_type_name() == "Convolution" else list(range(len(x.get_shape()) - 1))
        outputs += [
            reduce(x, axes) for reduce in (ov.opset13.reduce_min, ov.opset13.reduce_max, ov.opset13.reduce_mean)
        ]
    measure = core.compile_model(ov.Model(outputs, model.get_parameters()), "CPU", FLOAT32)
    found = [np.stack(own) for own in zip(*(measure([image[None]]).to_tuple() for image in images), strict=True)]
    return [(a.min(0), b.max(0), c.mean(0)) for a, b, c in zip(found[::3], found[1::3], found[2::3], strict=True)]


def _floats(values: Any) -> Any:
    return load_openvino().opset13.constant(np.asarray(values, np.float32))


def _integers(x: Any, start: np.ndarray, step: np.ndarray) -> Any:
    """round((x − start) / step), within 0 and 255."""
    return load_openvino().opset13.fake_quantize(x, *map(_floats, (start, start + 255 * step, 0, 255)), 256)


def _weights(W: np.ndarray, bits: int) -> tuple[Any, np.ndarray]:
    """Whole numbers with a scale for each output, as a node, and the values that they stand for."""
    op = load_openvino().opset13
    scale = np.abs(W).max(tuple(range(1, W.ndim)), keepdims=True) / (2 ** (bits - 1) - 1) + 1e-20
    whole = np.round(W / scale).astype(np.int8)
    return op.multiply(op.convert(op.constant(whole), np.float32), _floats(scale)), whole * scale
