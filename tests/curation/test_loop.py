"""The tutorial's loop, with the real default model."""

from collections import defaultdict

from support import figcls, train

from figcls.data.sources import read_figures
from figcls.data.tables import read_table, write_table

WANTED = {"GGEL": "gel", "DMLI": "micrograph"}


def test_two_wanted_classes_among_sixteen_labelled_other(shared, tmp_path):
    by_class = defaultdict(list)
    for figure in read_figures(shared / "data/modalities/train"):
        by_class[figure.label].append(figure.image)
    rows, truth = [], []
    for code, images in by_class.items():
        labelled, unlabelled = (8, 8) if code in WANTED else (3, 3)
        rows += [{"image": image, "label": WANTED.get(code, "other")} for image in images[:labelled]]
        rows += [{"image": image} for image in images[labelled : labelled + unlabelled]]
        truth += [WANTED.get(code, "other")] * unlabelled
    write_table(tmp_path / "labels.csv", rows, ["image", "label"])

    train(tmp_path / "run", f"data.path={tmp_path / 'labels.csv'}", "data.test_share=0")
    assert figcls("predict", tmp_path / "run", tmp_path / "labels.csv", "--out", tmp_path / "predicted.csv") == 0
    guesses = [row["predicted"] for row in read_table(tmp_path / "predicted.csv") if not row["label"]]
    assert sum(guess != right for guess, right in zip(guesses, truth, strict=True)) <= 2
    assert figcls("review", tmp_path / "predicted.csv", "--out", tmp_path / "review.html") == 0
