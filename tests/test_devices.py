"""Device mix-ups, found without a GPU.

Real tensors on torch's meta device have no values, so nothing could be fitted there. `Elsewhere` keeps the values on
the CPU, says that they are on the meta device, and refuses what CUDA would refuse.
"""

import hydra
import pytest
import torch
from omegaconf import OmegaConf
from support import clusters
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

from figcls import features
from figcls.commands.overrides import CONF
from figcls.evaluation import selection
from figcls.evaluation.cross_validation import CrossValidation
from figcls.features import descriptors, viewpoint
from figcls.learners.calibration import Temperature
from figcls.models import recipe
from figcls.models.classifiers.base import fitted
from figcls.models.novelty import Novelty

META = torch.device("meta")
CLOSED_FORM = "mixed_decaf hierarchical_svm late_fusion ensemble viewpoint auto".split()  # noqa: SIM905


def away(value):
    return getattr(value, "away", False)


class Elsewhere(TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        name = getattr(function, "__self__", function).__name__ if function.__name__ == "__get__" else function.__name__
        values = tree_leaves((args, kwargs))
        tensors = [value for value in values if isinstance(value, torch.Tensor)]
        devices = [value for value in values if isinstance(value, torch.device)]
        if name in ("device", "is_cpu") and away(args[0]):
            return META if name == "device" else False
        if name == "bincount" and away(args[0]):
            assert len(tensors) == 1, "with weights, CUDA's bincount raises under trainer.deterministic=true"
        if name in ("numpy", "__array__"):
            assert not away(args[0]), "numpy needs a tensor on the CPU"
        if name in ("__getitem__", "__setitem__"):  # indices may be on the CPU
            assert away(args[0]) or not any(map(away, tensors)), "a tensor on the CPU is indexed from the device"
            tensors = [args[0], *(value for value in args[2:] if isinstance(value, torch.Tensor))]
        moves = name in ("to", "cpu", "new_tensor", "copy_", "as_tensor", "tensor")
        assert moves or len({away(t) for t in tensors if t.dim() or away(t)}) < 2, f"{name} mixes two devices"
        args, kwargs = tree_map(
            lambda v: torch.device("cpu") if isinstance(v, torch.device) else v, (args, kwargs or {})
        )
        result = function(*args, **kwargs)
        if name == "_parse_to":
            return *devices[:1], *result[len(devices[:1]) :]
        lands = any(map(away, tensors[-1:] if name == "to" else tensors)) and name != "cpu"
        lands = devices[0] == META if devices else lands
        if name in ("to", "cpu") and result is args[0] and lands != away(result):
            result = result.clone()
        for tensor in tree_leaves(tuple(result) if isinstance(result, tuple) else result):
            if isinstance(tensor, torch.Tensor) and not any(tensor is given for given in tensors):
                tensor.away = lands
        return result


def test_the_pretend_device_catches_a_mix_up():
    with Elsewhere():
        there = torch.ones(3).to(META)
        assert (there + torch.ones(3, device=there.device)).device == META
        with pytest.raises(AssertionError, match="mixes"):
            there + torch.ones(3)


@pytest.mark.parametrize("experiment", CLOSED_FORM)
def test_classifiers_fit_and_predict_away_from_the_cpu(experiment):
    with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
        config = hydra.compose("train", [f"experiment={experiment}"])
    blocks = OmegaConf.to_container(config.features, resolve=True)
    spec = recipe.expand(OmegaConf.to_container(config.model, resolve=True), blocks)
    X, y, groups = clusters(rows=48, classes=4)
    counts, classes = X.relu().round(), ["DRCT", "DRMR", "GFIG", "GTAB"]
    blocks = {name: counts.to_sparse() if name in ("caption", "fulltext") else counts for name in blocks}
    if experiment == "auto":
        blocks |= {"embedding": X.repeat(1, 128), "keywords": counts.repeat(1, 5), "other_panels": counts[:, :1]}
    expected = fitted(spec, classes, blocks, y, groups)(blocks)
    with Elsewhere():
        blocks, y, groups = {name: block.to(META) for name, block in blocks.items()}, y.to(META), groups.to(META)
        scores = fitted(spec, classes, blocks, y, groups)(blocks)
        calibration = Temperature().to(META)
        calibration.fit(scores, y, groups)
        assert calibration(scores).device == META
    torch.testing.assert_close(scores, expected)


def test_selection_and_novelty_away_from_the_cpu():
    with Elsewhere():
        X, y, groups = (tensor.to(META) for tensor in clusters(rows=36))
        spec = {"kind": "fusion", "blocks": {"a": [{"kind": "standardise"}]}, "head": {"kind": "linear_svm"}}
        study = CrossValidation(spec, list("abc"), {"a": X}, y, groups, 0)
        assert selection.selection_error(study, y < 0).rows[2]["error"] < 0.3
        assert selection.leave_one_out(study, "group").rows[0]["accuracy"] > 0.7
        novelty = Novelty("a").to(META)
        novelty.fit(X, groups)
        assert novelty({"a": X}).device == META


@pytest.mark.parametrize("name", [*descriptors.NAMES, *viewpoint.NAMES, "dense_sift"])
def test_extractors_away_from_the_cpu(name):
    images = torch.randint(256, (2, 3, 48, 40), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
    extractor = features.create(name)
    expected = extractor(images)
    with Elsewhere():
        rows = extractor.to(META)(images.to(META))
        assert rows.device == META
    assert expected.any()
    torch.testing.assert_close(rows.float(), expected.float(), atol=float(name == "dense_sift") or 1e-4, rtol=1e-3)


@pytest.mark.parametrize(
    "spec",
    [
        {"kind": "backbone", "name": "test_resnet", "pretrained": False},
        {"kind": "tokens", "name": "test_vit3", "pretrained": False, "size": 64},
        {"kind": "googlenet", "outputs": 3, "size": 64},
    ],
)
def test_networks_on_the_real_meta_device(spec):
    network = features.create(**spec).to(META)
    rows = network(torch.zeros(2, 3, 64, 64, dtype=torch.uint8, device=META))
    assert rows.is_meta and rows.shape == (2, max(part.stop for part in network.parts().values()))
