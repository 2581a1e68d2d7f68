"""Names to classes. Hydra configs and saved models both describe a part as a spec, from which a table builds it."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from figcls.errors import FigclsError

Spec = Mapping[str, Any]
"""`kind`, a registered name, and the arguments of that class: `{"kind": "pca", "components": 40}`."""

T = TypeVar("T", bound=type)


class Table:
    """The classes of one contract. Ours are given by their place in `package`, and imported when they are wanted."""

    def __init__(self, contract: str, package: str, places: dict[str, str]) -> None:
        self.contract = contract
        self.classes: dict[str, type | str] = {kind: f"{package}.{place}" for kind, place in places.items()}

    def lookup(self, kind: str) -> Any:
        """The class registered as `kind`, by figcls or by an installed package."""
        if kind not in self.classes:
            _load_plugins()
        if kind not in self.classes:
            raise FigclsError(
                f"Nothing is registered as {kind!r} among the {self.contract}s, which are "
                f"{', '.join(sorted(self.classes))}. If it comes from another package, install that package."
            )
        if isinstance(found := self.classes[kind], str):
            module, _, name = found.rpartition(".")
            return getattr(import_module(module), name)
        return found

    def build(self, spec: Spec, **context: Any) -> Any:
        """Make the part that `spec` describes. It remembers its arguments, defaults included, as `.spec`."""
        arguments = {**spec, **context}
        if not isinstance(kind := arguments.pop("kind", None), str):
            raise FigclsError(f"This {self.contract} needs a `kind`: {dict(spec)}")
        part = construct(cls := self.lookup(kind), kind, arguments)
        parameters = inspect.signature(cls).parameters.values()
        part.spec = {"kind": kind, **{p.name: p.default for p in parameters if p.default is not p.empty}, **arguments}
        return part


extractors = Table(
    "extractor",
    "figcls.features",
    {
        "bovw": "bovw.extractor.BagOfVisualWords",
        "dense_sift": "bovw.sift.DenseSift",
        "acc": "descriptors.acc.AutoColourCorrelogram",
        "cedd": "descriptors.cedd.ColourEdgeDirectivity",
        "centrist": "descriptors.centrist.Centrist",
        "ehd": "descriptors.ehd.EdgeHistogram",
        "fcth": "descriptors.fcth.FuzzyColourTexture",
        "foh": "descriptors.foh.FuzzyOpponentHistogram",
        "lbf": "descriptors.lbf.BasicFeatures",
        "phog": "descriptors.phog.PyramidOfGradients",
        "rilbp": "descriptors.rilbp.RotationInvariantLBP",
        "tamura": "descriptors.tamura.Tamura",
        "fingerprint": "fingerprint.Fingerprint",
        "backbone": "networks.backbone.Backbone",
        "embedding": "networks.tokens.Embedding",
        "googlenet": "networks.googlenet.GoogLeNet",
        "tokens": "networks.tokens.Tokens",
        "sprite": "sprite.Sprite",
        "keywords": "text.keywords.Keywords",
        "meaning": "text.sentence_encoder.SentenceEncoder",
        "words": "text.words.Words",
        "edge_directions": "viewpoint.edge_directions.EdgeDirections",
        "global_binary_pattern": "viewpoint.global_binary_pattern.GlobalBinaryPattern",
        "polar_fourier": "viewpoint.polar_fourier.PolarFourier",
        "texture_statistics": "viewpoint.texture_statistics.TextureStatistics",
        "uniform_lbp": "viewpoint.uniform_lbp.UniformLBP",
        "wavelet_energies": "viewpoint.wavelet_energies.WaveletEnergies",
    },
)
learners = Table(
    "learner",
    "figcls.learners",
    {
        "platt": "calibration.Platt",
        "temperature": "calibration.Temperature",
        "kernel_ridge": "kernel_ridge.KernelRidge",
        "nmf": "nmf.NMF",
        "pca": "pca.PCA",
        "pseudo_inverse": "ridge.PseudoInverse",
        "shares": "scaling.Shares",
        "standardise": "scaling.Standardise",
        "linear_svm": "svm.LinearSVM",
        "svm": "svm.SVM",
        "bm25": "terms.BM25",
        "information_gain": "terms.InformationGain",
        "tfidf": "terms.TfIdf",
    },
)
classifiers = Table(
    "classifier",
    "figcls.models.classifiers",
    {
        "late_fusion": "committee.LateFusion",
        "likelihood": "committee.Likelihood",
        "vote": "committee.Vote",
        "fusion": "fusion.Fusion",
        "logits": "fusion.Logits",
        "hierarchy": "hierarchy.Hierarchy",
        "correction": "correction.Correction",
        "named": "priors.Named",
        "zero_shot": "priors.ZeroShot",
        "stack": "stack.Stack",
    },
)


def register(kind: str) -> Callable[[T], T]:
    """Class decorator that makes your extractor, learner or classifier available in settings and saved models.

    Args:
        kind: the name by which they refer to it. The class's base decides which of the three it is.

    Example:
        >>> @figcls.register("brightness")
        ... class Brightness(figcls.Extractor):
        ...     def forward(self, images):
        ...         return images.float().mean((2, 3))
        >>> figcls.features.create("brightness")(figcls.read_image("ct.png")[None]).shape
        torch.Size([1, 3])
    """

    def add(cls: T) -> T:
        table = {"learner": learners, "classifier": classifiers}.get(getattr(cls, "contract", ""), extractors)
        taken = table.classes.get(kind, cls)
        name = taken if isinstance(taken, str) else f"{taken.__module__}.{taken.__qualname__}"
        if name != f"{cls.__module__}.{cls.__qualname__}":
            raise FigclsError(f"The name {kind!r} already belongs to {name}.")
        table.classes[kind] = cls
        return cls

    return add


def construct(cls: Any, name: str, arguments: Spec) -> Any:
    """`cls(**arguments)`, with each argument checked against its annotation. Errors call the part `name`."""
    from figcls.runtime.validation import validate

    signature = inspect.signature(cls)
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise FigclsError(f"Wrong settings for {name!r}: {error}.") from None
    types = {p.name: p.annotation for p in signature.parameters.values() if p.annotation is not p.empty}
    checked = {
        key: validate(value, types[key], name, key)
        for key, value in arguments.items()
        if not isinstance(types.get(key, ""), str)
    }
    return cls(**{**arguments, **checked})


@cache
def _load_plugins() -> None:
    from importlib.metadata import entry_points

    for entry in entry_points(group="figcls"):
        entry.load()
