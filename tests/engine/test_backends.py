import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from support import in_new_process, train
from timm.layers import LayerScale

from figcls import features
from figcls.data.tables import read_table
from figcls.engine import backends
from figcls.engine.backends import choose_backend, compiled, conversion
from figcls.engine.cache_keys import identify
from figcls.engine.predictor import Predictor
from figcls.features.networks.base import cpu_precision
from figcls.models import storage

CPU = torch.device("cpu")
IMAGES = torch.from_numpy(conversion.sample_images(64, 0, 6))
x86 = pytest.mark.skipif(cpu_precision("int8", "") != "int8", reason="int8 needs an x86 processor")


@pytest.fixture(autouse=True)
def small_networks_too(monkeypatch, tmp_path):
    monkeypatch.setattr(compiled, "FEWEST_WEIGHTS", 0)
    monkeypatch.setenv("FIGCLS_CACHE", str(tmp_path))


def network(kind="tokens", precision="float32", **settings):
    torch.manual_seed(0)
    settings = settings or {"name": "test_vit3", "pretrained": False}
    made = features.create(kind, size=64, precision=precision, **settings).eval()
    for layer in made.modules():  # fresh residual branches are scaled to nothing, which would hide their errors
        if isinstance(layer, torch.nn.BatchNorm2d | LayerScale):
            torch.nn.init.uniform_(next(layer.parameters()), 0.5, 1.5)
    return made


def fast(extractor):
    return choose_backend(extractor, CPU, identify(extractor)).call


def error(found, expected):
    """As a share of how much the images' rows differ."""
    return float((found - expected).norm() / (expected - expected.mean(0)).norm())


@pytest.mark.parametrize(
    "spec",
    [
        {},
        {"kind": "backbone", "name": "test_resnet", "pretrained": False},
        {"kind": "tokens", "name": "test_convnext", "pretrained": False},
        {"kind": "googlenet", "outputs": 3},
    ],
)
def test_float32_equals_torch(spec):
    call = fast(extractor := network(**spec))
    assert error(call(IMAGES), extractor(IMAGES)) < 1e-3
    assert call._model, "it fell back to torch"


@x86
@pytest.mark.parametrize("spec", [{}, {"kind": "backbone", "name": "test_resnet", "pretrained": False}])
def test_int8_is_close_and_no_row_depends_on_its_batch_or_thread(spec):
    call = fast(network(precision="int8", **spec))
    rows = call(IMAGES)
    assert 1e-3 < error(rows, network(**spec)(IMAGES)) < 0.15
    assert "u8" in {node.rt_info["runtimePrecision"].value for node in call._model.get_runtime_model().get_ops()}
    with ThreadPoolExecutor(3) as pool:
        assert torch.equal(torch.cat(list(pool.map(call, IMAGES.split(1)))), rows)


ROUNDED = """
import sys, torch
from figcls import features
from figcls.engine.backends.compiled import Compiled
from figcls.engine.backends.conversion import sample_images
torch.manual_seed(0)
network = features.create("backbone", name="test_resnet", pretrained=False, size=64, precision="int8").eval()
for name, weights in network.named_parameters():  # equal weights give the largest sums
    weights.data = weights.data.sign() * 0.03 if weights.dim() == 4 else weights.data + ("weight" in name)
images = torch.from_numpy(sample_images(64, 0, 6))
found = Compiled(network, None)(images)
network.precision = "float32"
expected = network(images)
print(float((found - expected).norm() / (expected - expected.mean(0)).norm()))
"""


@x86
def test_no_sum_overflows_on_a_processor_with_only_avx2(monkeypatch):
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")
    monkeypatch.setenv("ATEN_CPU_CAPABILITY", "avx2")
    assert 1e-3 < float(in_new_process("-c", ROUNDED).stdout) < 0.05


@x86
def test_close_calls_alone_get_float32s_answer_in_training_as_in_prediction(drawn, tiny_resnet, tmp_path, monkeypatch):
    monkeypatch.setattr(backends, "CLOSE", 0.2)
    settings = f"data.path={drawn}", f"backbone={tiny_resnet}", "precision=int8", "trainer.accelerator=cpu"
    train(tmp_path / "run", "experiment=resnet_pinv", *settings)
    rows = read_table(tmp_path / "run/predictions.csv")
    images = [tmp_path / "run" / row["image"] for row in rows]

    def probabilities(precision):
        model = storage.load(tmp_path / "run")
        model.features.extractors["logits"].precision = precision
        return torch.tensor(Predictor(model).predict_proba(images).to_numpy())

    checked, exact = probabilities("int8"), probabilities("float32")
    monkeypatch.setattr(backends, "CLOSE", None)
    rounded = probabilities("int8")
    close = rounded.topk(2).values[:, 1] > 0.2 * rounded.amax(1)
    assert 0 < close.sum() < len(close) and not torch.allclose(rounded[close], exact[close], atol=1e-3)
    assert torch.allclose(checked, exact.where(close[:, None], rounded), atol=1e-4)
    assert [float(row["confidence"]) for row in rows] == pytest.approx(checked.amax(1).tolist(), abs=2e-4)


def test_a_network_is_converted_once_and_again_if_its_weights_or_the_cache_change(monkeypatch, tmp_path):
    convert, calls = conversion.convert, []
    monkeypatch.setattr(conversion, "convert", lambda *arguments: calls.append(1) or convert(*arguments))
    first, second = (fast(network())(IMAGES) for _ in range(2))
    assert torch.equal(first, second) and len(calls) == 1

    [table] = tmp_path.rglob("network-*.sqlite")
    data = bytearray(table.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 100] = bytes(100)
    table.write_bytes(data)
    assert torch.equal(fast(network())(IMAGES), first) and len(calls) == 2

    other = network()
    other.network.norm.bias.data += 1
    assert error(fast(other)(IMAGES), other(IMAGES)) < 1e-3 and len(calls) == 3


def test_torch_runs_a_network_that_is_converted_wrongly(monkeypatch):
    extractor, export = network(), torch.export.export
    other = network()
    other.network.norm.bias.data += 1
    monkeypatch.setattr(torch.export, "export", lambda _, example: export(conversion._Rows(other), example))
    assert torch.equal(fast(extractor)(IMAGES), extractor(IMAGES))


def test_precisions_do_not_share_cached_rows():
    kinds = {choose_backend(network(precision=own), CPU, "a").arithmetic for own in ("float32", "int8")}
    assert len(kinds) == 1 + (cpu_precision("int8", "") != "float32")


NO_SOCKETS = """
import os, sys
def refuse(event, arguments):
    if event.startswith(("socket.connect", "socket.getaddr", "socket.send", "urllib.")):
        os._exit(3)
sys.addaudithook(refuse)
import torch
from figcls import features
from figcls.engine.backends.compiled import Compiled
call = Compiled(features.create("tokens", name="test_vit3", pretrained=False, size=64, precision="int8").eval(), None)
call(torch.zeros(1, 3, 64, 64, dtype=torch.uint8))
assert call._model
assert not [name for name in sys.modules if "telemetry" in name or name.startswith("openvino.tools")]
"""


def test_nothing_is_sent_and_no_setting_is_written(tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("CI", raising=False)  # which would turn the telemetry off by itself
    subprocess.run([sys.executable, "-c", NO_SOCKETS], check=True)
    assert not list(home.iterdir())


def test_the_sample_images_are_always_the_same():
    assert np.array_equal(*(conversion.sample_images(32, 2, 2) for _ in range(2)))


SIGNALLED = """
import ctypes, gc, torch
from figcls import features
from figcls.engine.backends.compiled import Compiled
def signal_stack():
    ctypes.CDLL(None).sigaltstack(None, stack := (ctypes.c_size_t * 3)())
    return stack[0]
network, stacks = features.create("tokens", name="test_vit3", pretrained=False, size=64).eval(), set()
calls = [Compiled(network, "one") for _ in range(3)]
for call in calls:
    call(torch.zeros(1, 3, 64, 64, dtype=torch.uint8))
    stacks.add(signal_stack())
while calls:
    del calls[0]
    gc.collect()
    stacks.add(signal_stack())
assert len(stacks) == 1
"""


@pytest.mark.skipif(sys.platform != "linux", reason="OpenVINO changes the stack for signals only on Linux")
def test_networks_that_come_and_go_leave_signal_handlers_one_valid_stack():
    subprocess.run([sys.executable, "-c", SIGNALLED], check=True)
