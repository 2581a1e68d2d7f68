"""A random sample: how it is drawn, what training makes of it, and the accuracy that the page gives."""

import math
from collections import Counter

import pytest
from curation.review_support import guessed, labels, make_manifest, page_data
from scipy.stats import binomtest
from support import train, try_training

from figcls.curation.export import export
from figcls.curation.review import review
from figcls.curation.review.sample import draw_sample
from figcls.data.figure import Figure
from figcls.data.tables import read_table, write_table
from figcls.errors import FigclsError

SORTED = {"sorted_by": "pretrained"}
SAMPLED = {"split": "test", "random_sample": "true"}


def corpus(sizes, **fields):
    return [Figure(f"{g}-{i}", caption="x", group=f"g{g}", **fields) for g, n in enumerate(sizes) for i in range(n)]


def draw(figures, size, seed=0):
    return draw_sample(figures, range(len(figures)), size, seed)


def test_every_figure_of_a_sorted_collection_has_the_same_chance_whatever_its_group_or_label():
    figures = corpus([30, 10, 5, 2, 1, 1, 1], columns=SORTED)
    for figure in figures[25:35]:
        figure.label = "gel"
    drawn = Counter(row for seed in range(1500) for row in draw(figures, 10, seed).rows)
    assert all(abs(drawn[row] / 1500 - 0.2) < 0.04 for row in range(50))


@pytest.mark.parametrize(("columns", "groups"), [(SORTED, 9), ({}, 5)])
def test_a_sample_of_nine_articles_is_spread_over_all_or_spares_some_for_a_new_model(columns, groups):
    figures = corpus([60, 40, 30, 30, 20, 20, 10, 10, 10], columns=columns)
    for seed in range(30):
        sample = draw(figures, 30, seed)
        assert len(set(sample.rows)) == 30 and len({figures[row].group for row in sample.rows}) == groups
        assert sample.whole == (groups == 9)


def test_a_sample_leaves_out_a_given_training_split_its_groups_and_what_is_set_aside():
    figures = corpus([3, 3, 4])
    figures[0].split, figures[3].split, figures[9].skip = "train", "val", True
    assert sorted(draw(figures, 9).rows) == [6, 7, 8]
    with pytest.raises(FigclsError, match="nothing to draw"):
        draw(corpus([3], split="train"), 2)


def test_a_second_sample_carries_the_first_on():
    figures = corpus([5] * 40)
    for row in (first := draw(figures, 10).rows):
        figures[row].split, figures[row].columns = "test", SAMPLED
    second = draw(figures, 15, seed=1).rows
    assert second[:10] == sorted(first) and len(set(second)) == 15


def test_a_sample_says_what_it_takes_from_training_and_counts_figures_only(tmp_path):
    rows = [{"group": "one", "label": "gel"}] * 6 + [{"image": "", "error": "broken"}] * 20
    text = str(review([make_manifest(tmp_path, rows)], tmp_path / "r.html", sample=2))
    assert "2 of the 6 figures" in text and "lose 6 labelled figures" in text and "leaves 0 figures" in text


def text_table(path, rows):
    rows = [
        {"caption": f"{row['label']} figure {i}", "split": "", "random_sample": ""} | row for i, row in enumerate(rows)
    ]
    write_table(path, rows, list(rows[0]))
    return f"data.path={path}"


def test_the_test_split_is_the_sample_exactly_and_its_groups_are_not_trained_on(tmp_path):
    rows = [{"label": name, "group": f"g{group}"} for group in range(8) for name in ("gel", "scan", "gel", "scan")]
    for row in (0, 1, 4):
        rows[row] |= SAMPLED
    train(tmp_path / "run", "experiment=text_svm", text_table(tmp_path / "labels.csv", rows))
    splits = labels(tmp_path / "run/predictions.csv", "split")
    assert splits == ["test", "test", "", "", "test", "", "", ""] + ["train"] * 24


def test_a_correction_learns_from_the_sample_s_groups_and_still_scores_the_sample_alone(tmp_path):
    rows = [{"label": name, "group": f"g{group}"} for group in range(6) for name in ("gel", "scan")]
    train(tmp_path / "base", "experiment=text_svm", text_table(tmp_path / "first.csv", rows))
    rows = [{"label": "gel", "group": "a"} | SAMPLED, {"label": "scan", "group": "a"}]
    train(tmp_path / "run", f"base={tmp_path / 'base'}", text_table(tmp_path / "labels.csv", rows))
    assert labels(tmp_path / "run/predictions.csv", "split") == ["test", "train"]


@pytest.mark.parametrize(
    ("more", "cause"), [([], "is in the test split"), ([{"label": "gel"}], "in one of its groups")]
)
def test_a_file_with_nothing_but_the_sample_is_refused_for_that(tmp_path, capsys, more, cause):
    rows = [row | {"group": "a"} for row in [{"label": "gel"} | SAMPLED, {"label": "scan"} | SAMPLED, *more]]
    assert try_training(f"out={tmp_path / 'run'}", "experiment=text_svm", text_table(tmp_path / "labels.csv", rows))
    assert cause in capsys.readouterr().err


def test_the_sample_of_a_sorted_collection_does_not_draw_its_groups_into_the_export_s_test_split(tmp_path):
    rows = [guessed("GGEL", 0.9, group="a") | SORTED | more for more in (SAMPLED | {"label": "GGEL"}, {}, {})]
    export(make_manifest(tmp_path / "sorted", rows), tmp_path / "set", format="folders", keep_copies=True)
    assert [path.parent.parent.name for path in (tmp_path / "set").rglob("*.png")] == ["images"] * 3  # no splits


def test_a_sample_stays_blind_and_is_saved_as_the_test_split(show, person, tmp_path):
    show([guessed("CT", 0.5, group=f"g{i // 2}", label="gel" if i % 2 else "") for i in range(20)], sample=6)
    drawn = person.rows()
    person.click(drawn[1])
    assert not person.find("#more").is_displayed() and "CT" not in "".join(person.texts(".card .chip, #details"))
    person.press(*"eeee")
    person.push("Save labels.csv")
    assert person.texts("dialog[open] h2") == ["You skipped 1 figure of the sample"]
    rows = read_table(person.save(push=["Save anyway"]))
    assert len(rows) == 20 and {i for i, row in enumerate(rows) if row["split"]} == set(drawn[1:5])
    assert [row["random_sample"] for row in rows] == ["true" if row["split"] else "" for row in rows]

    rows = [row | guessed("CT", 0.5) for row in rows]
    write_table(tmp_path / "predicted.csv", rows, list(rows[0]))
    show(tmp_path / "predicted.csv")
    assert person.find("#progress").text.endswith("of 20 labelled")
    person.push("Test split")
    assert set(person.rows()) == set(drawn[1:5]) and not person.texts(".flag")
    person.click(drawn[1])
    person.press("o")
    assert read_table(person.save())[drawn[1]].items() >= {("label", "other"), *SAMPLED.items()}


def interval(hits, tries):
    low, high = binomtest(hits, tries).proportion_ci()
    return f"{math.floor(100 * low)}–{math.ceil(100 * high)}%"


def test_a_complete_sample_gives_the_accuracy_of_all_and_of_what_will_be_exported(show, person, tmp_path):
    rows = [guessed("gel", 0.95)] * 6 + [guessed("gel", 0.5)] * 2 + [guessed("CT", 0.95)] * 4
    show([row | SORTED | {"group": f"g{i % 3}"} for i, row in enumerate(rows)], sample=12)
    keys = dict(enumerate("eeeee-cecccc"))
    order = [figure["row"] for figure in page_data(tmp_path / "review.html")["figures"]]
    person.click(order[0])
    person.press(*(keys[row] for row in order[:-1]))
    assert person.button("Show the accuracy") is None
    person.press(keys[order[-1]])
    person.push("Show the accuracy")
    person.find(".scores [type=checkbox]").click()  # CT is not wanted
    person.find("#least").send_keys("90")
    assert person.texts("#totals td") == [
        *("All figures", "10 of 12", "83%", interval(10, 12)),
        *("Those that you will export", "5 of 6", "83%", interval(5, 6)),
    ]


def test_the_accuracy_leaves_out_what_the_model_learned_and_counts_groups_if_some_were_spared(show, person):
    show([guessed("gel", 0.9, group=f"g{i // 3}", label="" if i % 3 else "gel") for i in range(24)], sample=12)
    person.push("Tick all")
    person.press("e")
    person.push("Show the accuracy")
    assert person.texts("#totals td")[1:4] == ["8 of 8", "100%", interval(4, 4)]
