"""Static quantisation of a graph's linear layers and convolutions to 8-bit integers.

Each input channel gets its own range, which is folded into the weights. The result is the same on every x86 processor.
"""

from typing import Any

import numpy as np

from figcls.engine.backends.quiet import load_openvino

FLOAT32 = {"INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False}
FEWEST_CHANNELS = 32
MARGIN = 1.15
"""Real figures go further than the drawings that the ranges are measured on, so each range is widened by this."""
NARROWEST = 1.3
"""Of a channel's range, in medians of its layer. Many channels answer only to things that no drawing shows."""
GELU_RANGE = -0.17, 2.5
"""The same after a GELU, where most channels of the later blocks are of that kind."""
MOST_UNEVEN = 10
"""A layer stays in floats if one channel's range is so many times the median: the others' weights would round to 0."""


def quantise(model: Any, core: Any, images: np.ndarray) -> Any:
    """The ranges are those that `images` reach."""
    layers = [node for node in model.get_ordered_ops() if _is_quantisable(node)]
    found = zip(layers, _ranges(model, core, layers, images), strict=True)
    for node, low, high, mean in [(node, *_widened(node, *own), own[2]) for node, own in found]:
        if (high - low).max() < MOST_UNEVEN * np.median(high - low):
            step = (high - low) / 255
            _replace(node, np.round(low / step) * step, step, mean)  # zero stays exact, as padding needs
    model.validate_nodes_and_infer_types()
    return model


def _is_quantisable(node: Any) -> bool:
    kind = node.get_type_name()
    if kind not in ("MatMul", "Convolution") or _source(node, 1).get_type_name() != "Constant":
        return False
    weights = _source(node, 1).get_data()
    if kind == "MatMul":
        is_plain = weights.ndim == 2 and node.get_attributes() == {"transpose_a": False, "transpose_b": True}
        if not is_plain or np.prod(list(node.input_value(0).get_shape())[:-1]) == 1:
            return False
    return weights.shape[1] >= FEWEST_CHANNELS and weights.shape[1] % 2 == 0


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


def _widened(node: Any, low: np.ndarray, high: np.ndarray, mean: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    is_rectified = low.min() >= 0
    low, high = mean + MARGIN * (low - mean), mean + MARGIN * (high - mean)
    if _source(node, 0).get_type_name() == "Gelu":
        return np.full_like(low, GELU_RANGE[0]), high.clip(min=GELU_RANGE[1])
    low = 0 * low if is_rectified else low.clip(max=np.median(low))
    return low, high.clip(min=NARROWEST * np.median(high) + 1e-6)


def _replace(node: Any, start: np.ndarray, step: np.ndarray, mean: np.ndarray) -> None:
    """A linear layer becomes a 1×1 convolution, which with only AVX2 is twice as fast as OpenVINO's matrix product."""
    op, is_linear = load_openvino().opset13, node.get_type_name() == "MatMul"
    x, W, shape = node.input_value(0), _source(node, 1).get_data(), list(node.get_output_shape(0))
    limits = [own.reshape(-1, *[1] * (W.ndim - 2)) for own in (start, start + 255 * step)]
    x = op.fake_quantize(x, *map(_floats, (*limits, 0, 255)), 256)
    start, step, mean = (own.reshape(1, -1, 1, 1) for own in (start, step, mean))
    if is_linear:
        x, W = op.transpose(op.reshape(x, [1, 1, -1, W.shape[1]], False), [0, 3, 1, 2]), W[..., None, None]
        geometry = [[1, 1], [0, 0], [0, 0], [1, 1]]
    else:
        geometry = [node.get_attributes()[name] for name in ("strides", "pads_begin", "pads_end", "dilations")]
        if start.any() and np.any(geometry[1:3]):  # it would be padded with `start`, and not with zero
            return
    whole, scale = _rounded(W * step)
    bias = (W * mean - whole * scale * (mean - start) / step).sum((1, 2, 3))  # exact for the mean input
    y = op.convolution(x, op.multiply(op.convert(op.constant(whole), np.float32), _floats(scale)), *geometry)
    y = op.add(y, _floats(bias.reshape(1, -1, 1, 1)))
    if is_linear:  # its own bias and activation come before the change of layout, so that they are fused with it
        if (added := _only_reader(node, "Add")) and _source(added, 1).get_type_name() == "Constant":
            node, y = added, op.add(y, _floats(_source(added, 1).get_data().reshape(1, -1, 1, 1)))
        if gelu := _only_reader(node, "Gelu"):
            node, y = gelu, op.gelu(y, gelu.get_attributes()["approximation_mode"])
        y = op.reshape(op.transpose(y, [0, 2, 3, 1]), shape, False)
    for reader in node.output(0).get_target_inputs():
        reader.replace_source_output(y.output(0))


def _rounded(W: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers, and a scale for each output.

    Without VNNI, the products of two neighbouring channels are added in 16 bits. So no such pair may sum to over 128.
    """
    pairs = W.reshape(len(W), -1, 2, *W.shape[2:])
    largest = np.maximum(pairs.clip(min=0).sum(2), -pairs.clip(max=0).sum(2)).max((1, 2, 3), keepdims=True)
    scale = largest / 127 + 1e-20
    return np.round(W / scale).astype(np.int8), scale


def _source(node: Any, place: int) -> Any:
    return node.input_value(place).get_node()


def _only_reader(node: Any, kind: str) -> Any:
    readers = [reader.get_node() for reader in node.output(0).get_target_inputs()]
    return readers[0] if [reader.get_type_name() for reader in readers] == [kind] else None


def _floats(values: Any) -> Any:
    return load_openvino().opset13.constant(np.asarray(values, np.float32))
