import matplotlib as mpl
import numpy as np
from PIL import Image

from figcls.data.figure import Figure
from figcls.report import plots
from figcls.report.canvas import legible
from figcls.report.thumbnails import thumbnail
from figcls.report.wording import percent


def drawn(counts, classes):
    """The row names, the column names and the numbers of a confusion matrix."""
    with mpl.rc_context():
        (axes,) = plots.confusion_matrix.__wrapped__(np.array(counts), classes).axes
    rows, columns = ([label.get_text() for label in axis.get_ticklabels()] for axis in (axes.yaxis, axes.xaxis))
    cells = {(int(text.get_position()[1]), int(text.get_position()[0])): int(text.get_text()) for text in axes.texts}
    return rows, columns, {(rows[row], columns[column]): count for (row, column), count in cells.items()}


def test_rows_are_labels_and_columns_are_answers():
    *_, cells = drawn([[5, 2, 0], [0, 7, 1]], ["DRCT", "b"])
    name = "DRCT computed tomography"
    assert cells == {(name, "DRCT"): 5, (name, "b"): 2, ("b", "b"): 7, ("b", "unreadable"): 1}


def test_of_many_classes_those_with_the_most_mistakes_are_drawn_with_whole_rows():
    counts = 10 * np.eye(120, 121, dtype=int)
    counts[119, 80:119] = 2
    rows, columns, cells = drawn(counts, [f"c{index}" for index in range(120)])
    assert (len(rows), rows[0], rows[-1], columns[-1]) == (plots.MOST_CLASSES, "c80", "c119", "other classes")
    assert sum(count for (row, _), count in cells.items() if row == "c119") == counts[119].sum()


def test_no_curve_crosses_a_label():
    curves = dict.fromkeys(range(8), (np.array([1, 0.1, 0]), np.array([0.1, 0.1, 1]), 0.1))
    with mpl.rc_context({"font.family": "DejaVu Sans"}):
        (axes,) = plots.precision_recall_curves.__wrapped__(curves, ["a name that takes up two lines"] * 8).axes
        labels = [text.get_window_extent() for text in axes.texts]
    frames = [frame.get_extents(axes.transData) for frame in axes.collections[0].get_paths()]
    assert (len(labels), len(frames)) == (16, 8)
    assert not any(label.count_overlaps(frames) for label in labels)


def test_names_that_cannot_be_drawn_whole_carry_their_number():
    with mpl.rc_context():
        labels = legible(["Fälle\nβ", "\U0001fbe9\U00017000", "x" * 30 + "a", "x" * 30 + "b"], longest=10)
    assert labels == ["Fälle β", "#2", "#3 xxxxx…", "#4 xxxxx…"]


def test_a_letter_that_our_font_lacks_is_drawn_in_another_without_a_warning(recwarn, caplog):
    name = "\N{MATHEMATICAL SCRIPT CAPITAL A}"  # in STIX, which comes with matplotlib
    with mpl.rc_context():
        assert legible([name]) == [name]
        assert len(mpl.rcParams["font.family"]) > 1
    plots.bars([name, "超声\U00017000"], [0.5, 0.6], "share")
    assert not [*recwarn, *caplog.records]


def test_only_a_flawless_score_reads_100():
    assert [percent(share).split()[0] for share in (1, 0.9999, -0.0001, None)] == ["100.0", "99.9", "0.0", "–"]


def test_a_thumbnail_holds_the_whole_figure_or_is_none(tmp_path):
    assert thumbnail(Figure("strip", Image.new("L", (1000, 2))), 100).size == (100, 1)
    assert thumbnail(Figure("small", Image.new("L", (20, 30))), 100).size == (20, 30)
    assert thumbnail(Figure("words alone"), 100) is None
    assert thumbnail(Figure("gone", tmp_path / "gone.png"), 100) is None
