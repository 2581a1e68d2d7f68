"""Make a run the shipped model: `python -m figcls.models.pretrained RUN`, which `make pretrained` ends with.

The package gets only our own weights. The networks are named in it, and downloaded when it is first loaded.
"""

import sys
from pathlib import Path

import torch

from figcls.data.drawn import is_drawn
from figcls.data.sources.manifest import read_manifest
from figcls.errors import FigclsError
from figcls.features.networks.pinned import SOURCES
from figcls.models import storage
from figcls.registry import extractors
from figcls.runtime.console import plain_errors
from figcls.runtime.runs import ARTICLES, SHIPPED

HALVED = (".points", ".axes", ".phrases")
"""Large tensors that bear float16. The ridges' weights do not, as they nearly cancel each other."""


def ship(run: Path, folder: Path = SHIPPED) -> None:
    """Write the run's model without its networks into `folder`, with the list of the articles that it learned from."""
    model = storage.load(run)
    features, state = model.features.saved_spec(), model.state_dict()
    pinned = {name.partition(".")[0]: name for name in SOURCES}
    for name, block in features["blocks"].items():
        if "pretrained" not in (spec := block["extractor"]):
            continue
        block["extractor"] = spec | {"name": pinned.get(spec["name"]), "pretrained": True, "precision": "auto"}
        if name in model.features.extractors:
            published = extractors.build(block["extractor"]).state_dict() if spec["name"] in pinned else {}
            own = {key: state.pop(f"features.{name}_extractor.{key}") for key in published}
            if not own or not all(torch.allclose(own[key], published[key], atol=1e-6) for key in own):
                raise FigclsError(
                    f"The network of {name} is not one that figcls downloads, so {run} cannot be shipped."
                )
    state = {key: tensor.half() if key.endswith(HALVED) else tensor for key, tensor in state.items()}
    storage.write(model.description() | {"features": features}, state, folder)
    trained = [figure for figure in read_manifest(run / "predictions.csv") if figure.split == "train"]
    articles = sorted({figure.group for figure in trained if figure.group and not is_drawn(figure)})
    (folder / ARTICLES).write_text("".join(f"{article}\n" for article in articles), "utf-8")


if __name__ == "__main__":
    with plain_errors():
        ship(Path(sys.argv[1]))
    print(f"Wrote {SHIPPED}. Its README.md is the model card, which you may have to bring up to date.")
