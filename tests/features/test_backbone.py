import pytest
import timm
import torch
from PIL import Image

from figcls import features
from figcls.data.images.views import View, render
from figcls.errors import FigclsError


def images(side=64):
    return torch.randint(256, (3, 3, side, side), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))


def test_pooled_and_logits_equal_timms_own(tiny_resnet):
    backbone = features.create("backbone", name=str(tiny_resnet), precision="float32")
    plain = timm.create_model(f"local-dir:{tiny_resnet}", pretrained=True).eval()
    mean, std = (torch.tensor(plain.pretrained_cfg[key]).view(3, 1, 1) for key in ("mean", "std"))
    inputs = (images() / 255 - mean) / std
    rows, parts = backbone(images()), backbone.parts()
    torch.testing.assert_close(rows[:, parts["logits"]], plain(inputs), atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(
        rows[:, parts["pooled"]], plain.forward_features(inputs).mean((2, 3)), atol=1e-4, rtol=1e-4
    )


def test_resnet_152_gives_1000_outputs():
    backbone = features.create("backbone", name="resnet152.a1_in1k", pretrained=False)
    assert backbone.parts() == {"pooled": slice(0, 2048), "logits": slice(2048, 3048)}
    assert backbone(images(32)).shape == (3, 3048)


def test_a_failed_download_shows_the_override(monkeypatch):
    def offline(*_, **__):
        raise ConnectionError("no route")

    monkeypatch.setattr(timm, "create_model", offline)
    with pytest.raises(FigclsError, match=r"(?s)resnet152.*no route.*backbone=resnet50\.a1_in1k"):
        features.create("backbone", name="resnet152.a1_in1k")


@pytest.mark.parametrize("name", ["resnot50", "hf-hub:timm/resnet18.a1_in1k", "local-dir:/"])
def test_only_timms_own_names_are_built(name):
    with pytest.raises(FigclsError, match="neither a timm network"):
        features.create("backbone", name=name, pretrained=False)


@pytest.mark.parametrize("name", ["test_vit3", "test_vit2", "test_resnet", "test_convnext", "test_efficientnet"])
def test_tokens_come_from_any_family_and_their_parts_fill_the_row(name):
    tokens = features.create("tokens", name=name, pretrained=False, size=64, precision="float32")
    rows, parts = tokens(images()), tokens.parts()
    assert parts["summary"].stop == parts["tokens"].stop == parts["layout"].start
    assert rows.shape == (3, parts["layout"].stop)
    torch.testing.assert_close(tokens(images()[:1]), rows[:1], atol=1e-4, rtol=1e-4)


def test_padding_keeps_the_shape_and_trimming_cuts_only_the_margin():
    page = Image.new("RGB", (300, 300), "white")
    page.paste("black", (20, 145, 220, 155))
    page.paste("black", (115, 100, 125, 200))
    dark = render(page, View(40, "pad", trim=True))[0] < 128
    assert (dark.any(0).sum(), dark.any(1).sum()) == (40, 20)


def test_class_tokens_equal_timms_own():
    tokens = features.create("tokens", name="vit_tiny_patch16_224", pretrained=False, size=64, precision="float32")
    plain = timm.create_model("vit_tiny_patch16_224", img_size=64, num_classes=0).eval()
    plain.load_state_dict(tokens.network.state_dict())
    layers = plain.forward_intermediates(tokens.normalise(images()), 4, True, norm=True, intermediates_only=True)
    expected = torch.cat([prefix[:, 0] for _, prefix in layers], dim=1)
    torch.testing.assert_close(tokens(images())[:, tokens.parts()["tokens"]], expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("view", [View(24), View(24, "pad", trim=True), View(None)])
def test_a_grey_image_gives_the_view_of_its_rgb_copy(view):
    grey = Image.radial_gradient("L").resize((300, 170))
    assert torch.equal(render(grey, view), render(grey.convert("RGB"), view))
