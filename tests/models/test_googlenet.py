import runpy
from pathlib import Path

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from figcls.errors import FigclsError
from figcls.features.networks.googlenet import GoogLeNet
from figcls.features.networks.layers import Convolution, LocalResponseNorm, PReLU
from figcls.registry import extractors

plain = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "plain_googlenet.py"))


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def layers_of(network, kind):
    return [layer for layer in network.modules() if isinstance(layer, kind)]


def values_and_gradients(layer, inputs):
    inputs = inputs.clone().requires_grad_()
    outputs = layer(inputs)
    weights = torch.arange(outputs.numel()).view(outputs.shape).sin().to(outputs)
    return outputs, *torch.autograd.grad(outputs, [inputs, *layer.parameters()], weights)


@pytest.mark.parametrize("shape", [(3, 7), (3, 7, 1, 1), (2, 7, 4, 5)])
def test_prelu_equals_torch(shape):
    ours, theirs = PReLU(7), nn.PReLU(7)
    nn.init.normal_(ours.weight)
    theirs.load_state_dict(ours.state_dict())
    inputs = torch.randn(shape).round(decimals=1)  # with exact zeros
    assert_close(values_and_gradients(ours, inputs), values_and_gradients(theirs, inputs))


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_local_response_norm_equals_torch(layout):
    inputs = (300 * torch.randn(2, 9, 4, 5, dtype=torch.float64)).contiguous(memory_format=layout)
    assert_close(
        values_and_gradients(LocalResponseNorm(), inputs), values_and_gradients(nn.LocalResponseNorm(5), inputs)
    )


@pytest.mark.parametrize("window", [1, 3, 5])
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_convolution_equals_torch(window, layout, monkeypatch):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX2")
    monkeypatch.setattr("figcls.features.networks.layers.PATCH_VALUES", 1000)
    ours, theirs = Convolution(4, 6, window).to(memory_format=layout), nn.Conv2d(4, 6, window, padding="same")
    theirs.load_state_dict(ours.state_dict())
    inputs = torch.randn(5, 4, 2, 6).contiguous(memory_format=layout)
    assert_close(values_and_gradients(ours, inputs), values_and_gradients(theirs, inputs))


def test_all_three_heads_equal_the_plainly_written_network():
    theirs, ours = plain["PlainGoogLeNet"](5), GoogLeNet(5).network
    for layer in layers_of(theirs, nn.Conv2d | nn.Linear):
        nn.init.kaiming_normal_(layer.weight)
    for layer in layers_of(theirs, nn.PReLU):
        nn.init.uniform_(layer.weight, -0.5, 0.5)
    for block in layers_of(theirs, plain["Inception"]):
        weights = block.ones, block.threes[0], block.fives[0]
        block.joined = [torch.cat(parts) for parts in zip(*(part.parameters() for part in weights), strict=True)]

    def in_our_order(layer):
        if hasattr(layer, "joined"):
            return layer.joined + [
                p for rest in (layer.threes[1], layer.fives[1], layer.pool) for p in rest.parameters()
            ]
        return [*layer.parameters(recurse=False), *(p for child in layer.children() for p in in_our_order(child))]

    ours.load_state_dict(dict(zip(ours.state_dict(), in_our_order(theirs), strict=True)))
    dropouts = [layers_of(network, nn.Dropout) for network in (ours, theirs)]
    assert [layer.p for layer in dropouts[0]] == [layer.p for layer in dropouts[1]]
    for layer in dropouts[0] + dropouts[1]:
        layer.eval()
    images = 70 * torch.randn(1, 3, 224, 224)
    with torch.no_grad():
        assert_close(ours(images), theirs(images), rtol=1e-3, atol=0.05)


@pytest.mark.parametrize("size", [64, 97])
def test_it_trains_and_extracts_at_any_size(size):
    network = extractors.build({"kind": "googlenet", "outputs": 4, "size": size, "precision": "float32"})
    images = torch.randint(256, (2, 3, size, size), dtype=torch.uint8)
    heads = network.network(network.normalise(images))
    assert [head.shape for head in heads] == [(2, 4)] * 3
    sum(heads).square().sum().backward()
    assert all(weights.grad.any() for weights in network.parameters())
    block = network.eval()(images)
    assert block.shape == (2, 1024 + 4)
    assert_close(block[:, network.parts()["logits"]], network.network(network.normalise(images)))


def test_activation_and_init_are_settings():
    paper, original = GoogLeNet(3), GoogLeNet(3, activation="relu", init="gaussian")
    assert len(layers_of(paper, nn.PReLU)) == len(layers_of(original, nn.ReLU)) > 40
    assert not layers_of(paper, nn.ReLU) and not layers_of(original, nn.PReLU)
    for xavier, gaussian in zip(layers_of(paper, nn.Conv2d), layers_of(original, nn.Conv2d), strict=True):
        assert xavier.weight.var().item() == pytest.approx(1 / xavier.weight[0].numel(), rel=0.1)
        assert gaussian.weight.std().item() == pytest.approx(0.01, rel=0.1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"size": 32}, "equal to 64"),
        ({"activation": "gelu"}, "'prelu' or 'relu'"),
        ({"init": "he"}, "'xavier' or 'gaussian'"),
    ],
)
def test_wrong_settings_are_named(settings, message):
    with pytest.raises(FigclsError, match=message):
        extractors.build({"kind": "googlenet", "outputs": 3, **settings})


def test_layers_pass_gradients_in_bfloat16():
    layers = nn.Sequential(Convolution(3, 8, 1), PReLU(8), LocalResponseNorm())
    inputs = 100 * torch.randn(2, 3, 4, 4)
    exact = values_and_gradients(layers, inputs)
    reduced = values_and_gradients(Autocast(layers), inputs)
    for ours, theirs in zip(reduced, exact, strict=True):
        assert (ours - theirs).norm() < 0.05 * theirs.norm()


class Autocast(nn.Sequential):
    def forward(self, inputs):
        with torch.autocast("cpu", torch.bfloat16):
            return super().forward(inputs)


@pytest.mark.gpu
def test_cuda_equals_cpu():
    network = GoogLeNet(4, size=64).network.double().eval()
    images = 70 * torch.randn(2, 3, 64, 64, dtype=torch.float64)
    on_cpu = values_and_gradients(network.stem, images), network(images)
    network.cuda()
    on_gpu = values_and_gradients(network.stem, images.cuda()), network(images.cuda())
    assert_close(on_gpu, on_cpu, check_device=False)
