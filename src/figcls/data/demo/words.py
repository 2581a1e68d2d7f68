"""Invented captions and article texts. As in real ones, some captions name no method and some mention another."""

from collections.abc import Sequence

from numpy.random import Generator

TOPICS = [
    "hepatic fibrosis",
    "lung adenocarcinoma",
    "renal injury",
    "ischaemic stroke",
    "thyroid nodules",
    "chronic pancreatitis",
    "breast carcinoma",
    "myocardial infarction",
]

METHODS = {
    "DMFL": ["Immunofluorescence staining", "Confocal image of labelled cells", "GFP signal with nuclei in DAPI"],
    "DMLI": ["Haematoxylin and eosin staining", "Photomicrograph of a biopsy", "Immunohistochemistry of a section"],
    "DRCT": ["Axial CT scan", "Contrast-enhanced computed tomography", "Unenhanced CT slice"],
    "DRUS": ["Transverse ultrasound scan", "Grey-scale sonogram", "Doppler ultrasound image"],
    "GFIG": ["Mean response over time", "Plot of expression against dose", "Bar graph of relative levels"],
    "GFLO": ["Flow diagram of enrolment", "Diagnostic algorithm", "Flowchart of the study design"],
    "GGEL": ["Western blot of lysates", "Agarose gel of PCR products", "Electrophoresis of protein extracts"],
    "GTAB": ["Baseline characteristics", "Table of measured values", "Summary of outcomes by group"],
}

DETAILS = {
    "DM": ["Scale bar, 50 µm.", "Original magnification ×200.", "Positive cells are scattered through the field."],
    "DR": ["The lesion is well defined.", "The scan was taken on admission.", "A mass displaces the vessels."],
    "G": ["Three independent experiments were done.", "P < 0.05 against controls.", "n is the number of patients."],
}
"""By the start of a class's code."""

VAGUE = ["Representative findings", "Results at follow-up", "Comparison of treated and control groups", "Overview"]


def caption(rng: Generator, label: str, topic: str) -> str:
    sentences = [f"{rng.choice(METHODS[label] if rng.random() < 0.75 else VAGUE)} in {topic}."]
    if rng.random() < 0.7:
        sentences.append(rng.choice(next(lines for start, lines in DETAILS.items() if label.startswith(start))))
    if rng.random() < 0.25:
        sentences.append(f"{_any_method(rng)} gave the same result.")
    return " ".join(sentences)


def fulltext(rng: Generator, labels: Sequence[str], topic: str) -> str:
    """The text of an article with figures of these classes."""
    methods = [*(rng.choice(METHODS[label]) for label in labels), _any_method(rng)]
    findings = ["showed a marked change", "did not differ between groups", "agreed with earlier reports"]
    sentences = [f"{method} {rng.choice(findings)}." for method in rng.permutation(methods)]
    return " ".join([f"We studied {rng.integers(12, 400)} cases of {topic}.", *sentences])


def _any_method(rng: Generator) -> str:
    return str(rng.choice(METHODS[rng.choice(list(METHODS))]))
