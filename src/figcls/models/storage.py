"""A model on disk: `model.json` and `weights.safetensors`. Loading runs no code from the files."""

import inspect
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from figcls.errors import FigclsError
from figcls.features.base import Extractor
from figcls.features.feature_set import FeatureSet
from figcls.models.model import Model
from figcls.registry import Spec, extractors
from figcls.runtime.files import unicode_name
from figcls.runtime.hashing import hash_file, hash_json
from figcls.runtime.runs import SHIPPED, model_folder
from figcls.runtime.state import Uninitialised, load_fitted

FORMAT = 2
"""Format 1 is this one without `bad_cuts` and `base`."""
MEMBERS, SAVED_MEMBERS = ".estimators.", ".seats."
"""What the keys of a committee's members hold, in a model and in the file."""


def save(model: Model, folder: Path) -> None:
    state = model.state_dict()
    for name, weights in model.named_parameters():  # SigLIP's lose nothing in half the space
        if weights.dim() > 1 and torch.equal(half := state[name].half(), state[name]):
            state[name] = half
    write(model.description() | {"features": model.features.saved_spec()}, state, folder)


def write(description: dict[str, Any], state: Mapping[str, torch.Tensor], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    state = {key.replace(MEMBERS, SAVED_MEMBERS): tensor for key, tensor in state.items()}
    weights = {key: tensor.to("cpu", memory_format=torch.contiguous_format, copy=True) for key, tensor in state.items()}
    try:
        save_file(weights, folder / "weights.safetensors")
    except SafetensorError as error:  # as when the disk is full
        raise FigclsError(f"Cannot write the model: {error}") from error
    description = {"format": FORMAT, "checksum": _checksum(folder, description["classes"])} | description
    (folder / "model.json").write_text(json.dumps(description, indent=1, ensure_ascii=False), "utf-8", "replace")
    (folder / "weights.safetensors").chmod((folder / "model.json").stat().st_mode)  # safetensors makes it private


def load(path: str | Path, build: Callable[[Spec], Extractor] = extractors.build) -> Model:
    """The model of a run folder or of its `model/` folder, or `pretrained`, on the CPU."""
    folder = model_folder(path)
    try:
        saved = json.loads((folder / "model.json").read_bytes())
        if saved["format"] not in range(1, FORMAT + 1):
            raise FigclsError(f"{folder} has model format {saved['format']}, which needs a newer figcls.")
        fetches = any(_fetches_weights(block["extractor"]) for block in saved["features"]["blocks"].values())
        if fetches and folder != SHIPPED:
            raise FigclsError(f"{folder} asks for weights from elsewhere, which a saved model never does.")
        if "checksum" in saved and saved["checksum"] != _checksum(folder, saved["classes"]):  # 0.2 wrote none
            raise ValueError("its weights or its list of classes have changed since it was saved. Copy it again")
        with Uninitialised():
            features = FeatureSet(**saved["features"], build=build)
        parts = saved["classifier"], saved["novelty"], saved["about"], saved.get("bad_cuts"), saved.get("base")
        model = Model(saved["classes"], features, *parts)
        with unicode_name(folder) as name:
            state = {
                key.replace(SAVED_MEMBERS, MEMBERS): t for key, t in load_file(name / "weights.safetensors").items()
            }
        if fetches:  # the file lacks the networks, and holds its large tensors in float16
            state = model.state_dict() | {key: t.float() if t.dtype == torch.half else t for key, t in state.items()}
        load_fitted(model, state)
        if "checksum" not in saved and any(map(_is_blank, model.parameters())):
            raise ValueError("a layer of its network is blank. Copy it again")
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RuntimeError, SafetensorError) as error:
        raise FigclsError(f"The model in {folder} is damaged or incomplete: {error}") from error
    return model.eval()


def _checksum(folder: Path, classes: list[str]) -> str:
    return hash_json([hash_file(folder / "weights.safetensors"), classes], 64)


def _is_blank(weights: torch.Tensor) -> bool:
    """Whether a layer is all zero or not finite, as after a copy that broke off. No trained one is."""
    return weights.dim() > 1 and weights.numel() > 1000 and not 0 < weights.detach().abs().sum() < torch.inf


def _fetches_weights(extractor: Spec) -> bool:
    settings = inspect.signature(extractors.lookup(extractor["kind"])).parameters
    return bool(extractor.get("pretrained", "pretrained" in settings))
