"""The reasons for which a row is left out, as far as its cells show them."""

from collections.abc import Sequence
from enum import StrEnum
from fnmatch import fnmatchcase

from figcls.curation.export.licences import allowed_licences, licence_code
from figcls.curation.export.reading import Row
from figcls.data.columns import without_answers
from figcls.data.flags import is_true
from figcls.data.labels import label_key
from figcls.data.taxonomy import CLASS_NAMES
from figcls.errors import FigclsError
from figcls.runtime.console import log


class Reason(StrEnum):
    """In the order in which they are tried. A row counts for the first that applies."""

    SET_ASIDE = "set aside by a person"
    ERROR = "with an error or no readable picture"
    RETRACTED = "from retracted articles"
    DOUBTFUL_CUT = "doubtful cuts"
    LICENCE = "under another licence"
    CLASS = "of other classes"
    UNLABELLED = "not labelled by a person"
    CONFIDENCE = "below the confidence"
    COPY = "near-copies"


def licence_of(row: Row) -> str:
    return licence_code(row.cell("licence", "license"), row.cell("licence_url", "license_url"))


class Filters:
    """`figcls.curation.export.export` explains the arguments."""

    def __init__(
        self,
        only: str | Sequence[str],
        licence: str,
        min_confidence: float,
        only_labelled: bool,
        keep_copies: bool,
        keep_retracted: bool,
        keep_doubtful_cuts: bool,
    ) -> None:
        if not 0 <= min_confidence <= 1:
            raise FigclsError(f"--min-confidence is a probability from 0 to 1, such as 0.9, not {min_confidence:g}.")
        self.only, self.licences, self.min_confidence = only, allowed_licences(licence), min_confidence
        self.classes: set[str] = set()
        settings = {
            Reason.SET_ASIDE: "always",
            Reason.ERROR: "always",
            Reason.RETRACTED: not keep_retracted and "default",
            Reason.DOUBTFUL_CUT: not keep_doubtful_cuts and "default",
            Reason.LICENCE: licence != "any" and f"--licence {licence}",
            Reason.CLASS: only and f"--only {only if isinstance(only, str) else ','.join(only)}",
            Reason.UNLABELLED: only_labelled and "--only-labelled",
            Reason.CONFIDENCE: min_confidence and f"--min-confidence {min_confidence:g}",
            Reason.COPY: not keep_copies and "default",
        }
        self.active = {reason: str(setting) for reason, setting in settings.items() if setting}
        """The filters that are on, each with what turned it on."""

    def choose_classes(self, classes: Sequence[str]) -> None:
        """Find which of the table's `classes` are wanted. A pattern that matches none is most likely mistyped."""
        patterns = self.only
        if isinstance(patterns, str):
            patterns = [patterns] if patterns in classes else patterns.split(",")
        for pattern in filter(None, map(str.strip, patterns)):
            if matches := _matches(pattern, classes):
                self.classes.update(matches)
            elif CLASS_NAMES.keys() & classes and _matches(pattern, list(CLASS_NAMES)):
                log.warning(f"No figure here is of the class {pattern}.")
            else:
                listed = f"The classes are: {', '.join(classes)}." if classes else "No row has a label or a prediction."
                raise FigclsError(f"--only {pattern!r} matches no class. {listed}")

    def reason(self, row: Row) -> Reason | None:
        figure, labelled = row.figure, bool(row.figure.label)
        # A column `error` that figcls did not write is the user's own, such as the error of a measurement.
        failed = figure.columns.get("error", "").strip() and "input_error" not in without_answers(figure.columns)
        applies = {
            Reason.SET_ASIDE: figure.skip,
            Reason.ERROR: failed or figure.image is None,
            Reason.RETRACTED: is_true(row.cell("retracted")),
            Reason.DOUBTFUL_CUT: not labelled and is_true(row.cell("doubtful_cut")),
            Reason.LICENCE: licence_of(row) not in self.licences,
            Reason.CLASS: row.best_class not in self.classes,
            Reason.UNLABELLED: not labelled,
            Reason.CONFIDENCE: not labelled and (row.guess.confidence or 0) < self.min_confidence,
        }
        return next((reason for reason in self.active if applies.get(reason)), None)


def _matches(pattern: str, classes: Sequence[str]) -> list[str]:
    """Only `*` and `?` are special. An ImageCLEF class also goes by its name, such as `ultrasound`."""
    key = label_key(pattern)
    return [
        name
        for name in classes
        if fnmatchcase(label_key(name), key.replace("[", "[[]")) or key == label_key(CLASS_NAMES.get(name, name))
    ]
