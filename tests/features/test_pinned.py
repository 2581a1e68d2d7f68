"""Downloading, with a local file in the hub's place."""

import hashlib
import io
import logging

import pytest
import timm
import torch
from safetensors.torch import load_file, save

from figcls.errors import FigclsError
from figcls.features.networks import pinned

IMAGE_TOWER = torch.arange(6.0).view(2, 3)
PUBLISHED = save({"text.weight": torch.ones(500_000), "vision.weight": IMAGE_TOWER}, {"format": "pt"})


class Hub(io.BytesIO):
    sent = 0

    def read(self, size):
        Hub.sent += len(data := super().read(size))
        return data


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The files that the hub will serve, one for each request."""
    files, Hub.sent = [], 0
    source = pinned.Source("maker/net", "0" * 40, hashlib.sha256(IMAGE_TOWER.numpy()).hexdigest(), "vision.")
    monkeypatch.setenv("FIGCLS_NETWORKS", str(tmp_path))
    monkeypatch.setitem(pinned.SOURCES, "net", source)
    monkeypatch.setattr("huggingface_hub.HfFileSystem.open", lambda *_, **__: Hub(files.pop()))
    return files


def test_only_the_wanted_part_is_fetched_and_only_once(hub, caplog):
    hub.append(PUBLISHED)
    with caplog.at_level(logging.INFO, "figcls"):
        path = pinned.weights_file("net")
    assert "maker/net (1 MB)" in caplog.text and Hub.sent < 1000
    assert pinned.weights_file("net") == path and torch.equal(load_file(path)["weight"], IMAGE_TOWER)


@pytest.mark.parametrize("served", [[PUBLISHED[:-4]], [PUBLISHED[:-1] + b"x"], [b"<html>Log in</html>"], [b""], []])
def test_a_failed_download_is_an_error_that_leaves_nothing(served, hub, tmp_path):
    hub += served
    with pytest.raises(FigclsError, match=r"(?s)Could not download maker/net.*FIGCLS_NETWORKS"):
        pinned.weights_file("net")
    assert [path.name for path in tmp_path.iterdir() if path.suffix != ".lock"] == []


def test_siglip_in_timm_equals_transformers_own():
    transformers = pytest.importorskip("transformers")
    sizes = {"hidden_size": 32, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
    torch.manual_seed(0)
    theirs = transformers.SiglipVisionModel(transformers.SiglipVisionConfig(image_size=32, **sizes)).eval()
    for tensor in theirs.parameters():
        torch.nn.init.normal_(tensor, std=0.3)
    ours = timm.create_model(
        "vit_base_patch16_siglip_224", img_size=32, embed_dim=32, depth=2, num_heads=2, num_classes=0
    )
    published = {name.removeprefix("vision_model."): tensor for name, tensor in theirs.state_dict().items()}
    ours.load_state_dict(pinned.siglip_for_timm(published))
    images = torch.randn(2, 3, 32, 32)
    torch.testing.assert_close(ours.eval()(images), theirs(images).pooler_output, atol=2e-2, rtol=1e-2)
