"""Which model a run corrects, if any: the setting `base`."""

from collections.abc import Sequence

from figcls.data.columns import SORTED_BY
from figcls.data.figure import Figure
from figcls.data.labels import label_key, unify_labels
from figcls.data.sources.runs import training_figures
from figcls.data.taxonomy import CLASS_NAMES
from figcls.errors import FigclsError
from figcls.models import storage
from figcls.models.model import Model
from figcls.runtime.console import log
from figcls.runtime.runs import PRETRAINED, model_folder
from figcls.training.settings import Settings

BESIDE_A_BASE = {
    "base",
    "cache",
    "data",
    "hydra",
    "logger",
    "name",
    "out",
    "overwrite",
    "predict_unlabelled",
    "seed",
    "trainer",
}
"""All other settings say what kind of model to train, which a base has settled."""


def load_base(settings: Settings, figures: Sequence[Figure]) -> Model | None:
    """The model to correct. `settings.base` becomes its name or None, and the labels take its spelling."""
    chosen = sorted({key.split("@")[0].split(".")[0] for key in settings.typed} - BESIDE_A_BASE)
    automatic = settings.base == "auto"
    if automatic:
        settings.base = None if chosen or settings.data.label != "label" else _sorted_by(figures)
    if settings.base is None:
        return None
    if chosen:
        raise FigclsError(f"{chosen[0]} has no effect beside base={settings.base}, which decides that. Leave one out.")
    try:
        folder = model_folder(settings.base)
    except FigclsError as error:
        raise FigclsError(f"{error} The labels correct that model: give base=ITS_FOLDER, or base=null.") from error
    base: Model | None = storage.load(folder)
    trained, labelled = training_figures(folder)[0], {figure.image or figure.id for figure in figures if figure.label}
    if automatic and base and trained and all((figure.image or figure.id) in labelled for figure in trained):
        # It knows nothing that these labels lack, and would hold on to those that have since been changed.
        settings.base, base = base.about.get("base"), base.without_correction()
    if base:
        codes = {label_key(CLASS_NAMES[code]): code for code in base.classes if code in CLASS_NAMES}
        for figure in figures:
            figure.label = codes.get(label_key(figure.label or ""), figure.label)
        unify_labels(figures, base.classes)
        settings.data.test_share = settings.data.test_share if "data.test_share" in settings.typed else 0
        log.warning(
            f"The labels correct {settings.base}, whose {len(base.classes)} classes are kept. With base=null, a model "
            "learns from your labels alone. Corrections are no fair sample, so only a test split is scored: "
            "`figcls review --sample` draws one."
        )
    return base


def _sorted_by(figures: Sequence[Figure]) -> str | None:
    names = sorted({figure.columns.get(SORTED_BY, "").strip() for figure in figures if figure.label} - {""})
    if len(set(names) - {PRETRAINED}) > 1:
        raise FigclsError(f"The figures were sorted by several models: {', '.join(names)}. Name one in base=, or null.")
    return min(names, key=PRETRAINED.__eq__, default=None)
