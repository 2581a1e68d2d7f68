"""A model on disk: `model.json` and `weights.safetensors`. Loading runs no code from the files and needs no network."""

import inspect
import json
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from figcls.devices import choose_device
from figcls.errors import FigclsError
from figcls.features.extraction import FeatureSet
from figcls.models.model import Model
from figcls.registry import Spec, lookup
from figcls.runs import model_folder
from figcls.state import Uninitialised, load_fitted

FORMAT = 1


def save(model: Model, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    description = {
        "format": FORMAT,
        "about": model.about,
        "classes": model.classes,
        "features": model.features.saved_spec(),
        **model.specs,
    }
    (folder / "model.json").write_text(json.dumps(description, indent=1, ensure_ascii=False), encoding="utf-8")
    state = model.state_dict()
    weights = {key: tensor.to("cpu", memory_format=torch.contiguous_format, copy=True) for key, tensor in state.items()}
    save_file(weights, folder / "weights.safetensors")
    (folder / "weights.safetensors").chmod((folder / "model.json").stat().st_mode)  # safetensors makes it private


def load(path: str | Path, device: str | torch.device = "auto") -> Model:
    """The model of a run folder, or of its `model/` folder, ready to predict on `device`."""
    folder, device = model_folder(Path(path)), choose_device(device)
    try:
        saved = json.loads((folder / "model.json").read_bytes())
        if saved["format"] != FORMAT:
            raise FigclsError(f"{folder} has model format {saved['format']}, which needs a newer figcls.")
        if any(_fetches_weights(block["extractor"]) for block in saved["features"]["blocks"].values()):
            raise FigclsError(f"{folder} asks for weights from elsewhere, which a saved model never does.")
        with Uninitialised():
            features = FeatureSet(**saved["features"])
        model = Model(saved["classes"], features, saved["classifier"], saved["novelty"], saved["about"])
        load_fitted(model, load_file(folder / "weights.safetensors"))
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        raise FigclsError(f"The model in {folder} is damaged or incomplete: {error}") from error
    return model.to(device).eval()


def _fetches_weights(extractor: Spec) -> bool:
    return bool(extractor.get("pretrained", "pretrained" in inspect.signature(lookup(extractor["kind"])).parameters))
