"""The review page in headless Chromium, opened as a file and used by mouse and keyboard."""

import csv

import pytest
from curation.review_support import Person, make_manifest, mean_colours, start_chromium
from PIL import Image

from figcls.curation.review import review
from figcls.data.groups import find_groups
from figcls.data.sources import read_figures
from figcls.data.splits import assign_splits
from figcls.data.tables import read_table, write_table

Keys = pytest.importorskip("selenium.webdriver").Keys
SELECTED = '[aria-selected="true"]'


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with start_chromium(tmp_path_factory.mktemp("profile")) as chromium:
        yield chromium


@pytest.fixture
def person(browser, tmp_path):
    yield Person(browser, tmp_path / "downloads")
    assert browser.get_log("browser") == []


@pytest.fixture
def show(person, tmp_path, monkeypatch):
    """Write review.html for some rows or a file, and open it."""
    monkeypatch.setattr("figcls.curation.review.similarity.embed", mean_colours)

    def show(source, **options):
        manifest = make_manifest(tmp_path / "figures", source) if isinstance(source, list) else source
        person.open(review([manifest], tmp_path / "review.html", **options).out)
        return manifest

    return show


def labels(path, column="label"):
    return [row[column] for row in read_table(path)]


def guessed(name, confidence, **more):
    return {"predicted": name, "confidence": confidence, "unfamiliar": "false", "error": ""} | more


def test_from_no_labels_by_search_likeness_and_cluster(show, person, tmp_path):
    show([{"caption": "A Western  blot of p53" if i == 3 else "Cells"} for i in range(12)])
    person.press("/", "western blot")
    assert person.rows() == [3]
    person.press(Keys.ENTER)
    assert person.texts("#caption mark") == ["Western", "blot"]
    person.press("m")
    assert person.rows()[0] == 3 and set(person.rows()[1:4]) == {0, 6, 9}
    person.click(person.rows()[3], holding=Keys.SHIFT)
    person.press("n", "Western blot", Keys.ENTER)
    person.push("Show all figures")
    person.click(1)
    person.press("g", "o")

    saved = person.save()
    assert labels(saved) == ["Western blot", "other", ""] * 4
    assert [figure.image for figure in read_figures(saved)] == [tmp_path / f"figures/f{i}.png" for i in range(12)]


def test_search_finds_words_phrases_and_short_words_at_a_word_s_start(show, person):
    show([{"caption": caption} for caption in ["Axial CT (n=3)", "Section", "Immunoblot, axial", "Röntgen CT, axial"]])
    for query, rows in {"ct": [0, 3], "blot": [2], '"axial ct"': [0], "rontgen": [3], "(n=3": [0], "f1": [1]}.items():
        person.press("/", query)
        assert sorted(person.rows()) == rows
        person.press(Keys.ESCAPE)


def test_a_labelled_class_finds_more_of_its_kind(show, person):
    show([{"label": "red"}, *[{}] * 8])
    person.push("Labelled")
    person.push("Find more")
    person.click(person.rows()[2], holding=Keys.SHIFT)
    assert sorted(person.rows(SELECTED)) == [3, 6]


def test_doubts_come_first_and_only_what_is_confirmed_is_a_label(show, person):
    rows = [guessed("CT", 0.99), guessed("CT", 0.9), guessed("gel", 0.6), guessed("gel", 0.95, unfamiliar="true")]
    show([*rows, guessed("CT", 0.9, label="gel"), guessed("CT", 0.5, label="CT")])
    assert person.rows() == [3, 2, 4, 1, 0, 5]
    assert person.texts(".flag") == ["unfamiliar", "doubtful", "model: CT"]
    person.press(Keys.RIGHT, "1", Keys.ENTER, Keys.ENTER)
    assert person.rows() == [3, 2, 4, 1, 0, 5] and person.rows(SELECTED) == [1]
    saved = person.save()
    assert labels(saved) == ["", "", "gel", "CT", "gel", "CT"]
    assert not {"predicted", "confidence", "unfamiliar"} & set(read_table(saved)[0])


def test_selecting_filtering_undo_and_redo(show, person):
    show([guessed("CT", 0.9 + i / 100) for i in range(4)] + [{"label": "gel"}])
    person.click(0)
    person.click(2, holding=Keys.CONTROL)
    person.click(3, part=".tick")
    person.push("gel")  # The filter, which must drop the selection that it hides.
    assert person.rows() == [4]
    person.press("o", Keys.ESCAPE)
    assert person.rows(".labelled") == [4]

    person.click(0)
    person.click(2, part=".tick")
    person.find("#class-buttons button:nth-child(2)").click()
    person.click(4)
    person.press(Keys.DELETE)
    assert person.rows(".labelled") == [0, 2]
    person.press("u", "u")
    assert person.rows(".labelled") == [4] and person.rows(SELECTED) == [0, 2]
    person.push("Redo")
    person.push("Not labelled")
    assert person.rows() == [1, 3]
    person.press("a", holding=Keys.CONTROL)
    person.press(Keys.ENTER)
    assert labels(person.save()) == ["gel", "CT", "gel", "CT", "gel"]


def test_a_typed_class_joins_its_twin_and_keeps_its_key(show, person):
    show([{}, {}, {}, {"label": "Other"}, {"label": "Western blot"}])
    person.press("n", " a  chart ", Keys.ENTER)
    person.reload()
    for row, keys in enumerate([("2",), ("n", "western  BLOT", Keys.ENTER), ("o",)]):
        person.click(row)
        person.press(*keys)
    saved = person.save()
    assert labels(saved)[:3] == ["a chart", "Western blot", "Other"]
    show(saved)
    assert person.texts("#class-buttons button") == ["1Western blot", "2a chart"]


def test_unsaved_work_survives_a_reload_and_the_next_page(show, person, tmp_path):
    show([{}] * 3)
    person.click(0)
    person.press("o")
    person.reload()
    assert person.chip(0) == "✓ other" and "1 unsaved" in person.find("#save").text

    rows = [row | guessed("CT", 0.9) for row in reversed(read_table(tmp_path / "figures/manifest.csv"))]
    write_table(tmp_path / "figures/predicted.csv", rows, list(rows[0]))
    show(tmp_path / "figures/predicted.csv")
    assert "Kept 1 unsaved label" in person.find("#notices").text
    assert labels(person.save()) == ["", "", "other"]
    assert "unsaved" not in person.find("#save").text


def test_storage_is_left_alone_until_the_browser_has_taken_the_page_in(show, person):
    """Chromium gives a page that asks sooner, about one time in ten, a storage that loses all its labels."""
    source = """
        (navigator.locks ?? {}).query = () => new Promise((done) => setTimeout(done, 50))
            .then(() => window.ready = true);
        const storage = Object.getOwnPropertyDescriptor(window, "localStorage");
        window.uses = [];
        const get = () => (uses.push(!!window.ready), storage.get.call(window));
        Object.defineProperty(window, "localStorage", {get});"""
    added = person.browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": source})
    show([{}])
    person.browser.execute_cdp_cmd("Page.removeScriptToEvaluateOnNewDocument", added)
    assert set(person.browser.execute_script("return uses")) == {True}


def test_a_correction_made_after_saving_is_carried_over(show, person):
    show([{}, {"label": "CT"}])
    person.click(0)
    person.press("o")
    saved = person.save()
    person.click(0)
    person.press("1")
    show(saved)
    assert person.chip(0) == "✓ CT"


@pytest.mark.parametrize(("save_first", "newer"), [(False, "gel"), (True, "gel"), (True, "")])
def test_the_file_s_label_stands_until_the_person_chooses(show, person, save_first, newer):
    show([{}, {"label": "CT"}])
    person.click(0)
    person.press("o")
    if save_first:
        person.save()
    show([{"label": newer}, {"label": "CT"}])
    assert labels(person.save()) == [newer, "CT"]
    person.push("Compare")
    assert person.texts("#question td")[1:] == [newer or "no label", "other"]
    person.push("Use mine" if newer else "Keep the file's")
    person.reload()
    assert person.chip(0) == ("✓ other" if newer else "no label") and not person.texts(".warning")


def test_a_label_does_not_pass_to_a_new_picture_of_the_same_name(show, person, tmp_path):
    manifest = show([{}, {}])
    person.press("a", holding=Keys.CONTROL)
    person.press("o")
    Image.new("RGB", (9, 9)).save(tmp_path / "figures/f0.png")
    show(manifest)
    assert labels(person.save()) == ["", "other"]


def test_unsaved_labels_of_figures_that_the_next_page_leaves_out_can_be_kept(show, person):
    manifest = show([{}] * 4)
    person.press("a", holding=Keys.CONTROL)
    person.press("o")
    show(manifest, sample=1)
    person.push("Compare")
    person.push("Use mine")
    saved = person.save()
    assert labels(saved) == ["other"] * 4 and "split" not in read_table(saved)[0]


def test_two_tabs_share_their_work_and_a_replaced_page_says_so(show, person, tmp_path):
    from selenium.webdriver.support.wait import WebDriverWait

    show([{}] * 3)
    first = person.browser.current_window_handle
    wait = WebDriverWait(person.browser, 30, poll_frequency=0.05)

    def in_second_tab(action):
        person.browser.switch_to.new_window("tab")
        action()
        person.browser.close()
        person.browser.switch_to.window(first)

    in_second_tab(lambda: (person.open(tmp_path / "review.html"), person.click(0), person.press("o")))
    wait.until(lambda _: person.rows(".labelled") == [0])
    in_second_tab(lambda: show([{}] * 4))
    wait.until(lambda _: person.texts("dialog[open] h2") == ["This page has been replaced"])


def test_full_storage_is_announced_and_saving_still_works(show, person):
    show([{}, {}])
    person.browser.execute_script("Storage.prototype.setItem = () => { throw new DOMException('full') }")
    person.click(1)
    person.press("o")
    assert "a reload would lose your work" in person.find("#notices").text
    assert labels(person.save()) == ["", "other"]


def test_users_text_stays_text_and_reads_back_unchanged(show, person, tmp_path):
    texts = ["=1+1", "'=A1", " @x", "-80 °C", "-3", "+1e5", "'tis", 'a,"b"\r\nc;d', "</script><!--<b>β</b>", "{{ x }}"]
    rows = [{"caption": f"{text.strip()} <img src=x>", "=note": text, "group": "007"} for text in texts]
    rows[0] |= {"label": "<b>bold</b>", "id": "<b>id</b>"}
    rows[1] |= {"label": "__proto__"}
    manifest = show([*rows, {"image": "", "error": "broken article"}])
    person.click(8)
    assert person.texts("#caption") == [rows[8]["caption"]]
    person.press("n", "=SUM(1,2)", Keys.ENTER)
    person.click(0)
    assert person.texts("b:not(#selected, #help b), img[src=x]") == []

    saved = person.save()
    expected = read_table(manifest)
    expected[8]["label"] = "=SUM(1,2)"
    for row in expected[:-1]:
        row["image"] = str(tmp_path / "figures" / row["image"])
    assert read_table(saved) == expected
    write_table(tmp_path / "ours.csv", expected, list(expected[0]))
    assert saved.read_bytes() == (tmp_path / "ours.csv").read_bytes()
    with saved.open(encoding="utf-8-sig", newline="") as file:
        assert not [cell for cells in csv.reader(file) for cell in cells if cell.lstrip().startswith(("=", "@"))]


def test_another_column_can_be_reviewed(show, person):
    show([{"label": "CT", "Plane": ""}, {"label": "MR", "Plane": "axial"}], label="plane")
    person.click(0)
    person.press("1")
    saved = person.save()
    assert labels(saved, "Plane") == ["axial", "axial"] and labels(saved) == ["CT", "MR"]


def test_class_folders_are_saved_as_a_manifest(show, person, tmp_path):
    for name in ("CT/a.png", "gel/b.png"):
        (tmp_path / "set" / name).parent.mkdir(parents=True)
        Image.new("RGB", (9, 9)).save(tmp_path / "set" / name)
    show(tmp_path / "set", class_folders=True)
    person.click(0)
    person.press("2")
    assert [(f.image.name, f.label) for f in read_figures(person.save())] == [("a.png", "gel"), ("b.png", "gel")]


def test_a_sample_becomes_the_test_split_and_stays_blind(show, person, tmp_path):
    show([guessed("CT", 0.5, group=f"g{i // 2}", label="gel" if i % 2 else "") for i in range(20)], sample=6)
    drawn = person.rows()
    assert not person.find("#more").is_displayed() and "CT" not in "".join(person.texts(".card .chip"))
    person.click(drawn[1])
    person.press(*"2222")
    person.push("Save labels.csv")
    assert person.texts("dialog[open] h2") == ["You skipped 1 figure of the sample"]
    saved = person.save(push=["Save anyway"])
    figures = read_figures(saved)
    assert len(figures) == 20 and {i for i, f in enumerate(figures) if f.split} == set(drawn[1:5])
    labelled = [figure for figure in figures if figure.label]
    splits = assign_splits(labelled, find_groups(labelled, [None] * len(labelled)).keys())
    tested = {figures[row].group for row in drawn[1:5]}
    assert splits == ["test" if figure.group in tested else "train" for figure in labelled]

    rows = [row | guessed("CT", 0.5) for row in read_table(saved)]
    write_table(tmp_path / "predicted.csv", rows, list(rows[0]))
    show(tmp_path / "predicted.csv")
    person.push("Test split")
    assert set(drawn[1:5]) <= set(person.rows()) and not person.texts(".flag")
    person.click(drawn[1])
    person.press("o")
    assert (read_table(person.save())[drawn[1]].items()) >= {("label", "other"), ("split", "test")}


def test_the_parent_is_at_hand_with_the_panel_marked(show, person, tmp_path):
    Image.new("RGB", (200, 100), "white").save(tmp_path / "whole.png")
    show([{"parent": "../whole.png", "x0": 100, "y0": 0, "x1": 200, "y1": 50}])
    person.click(0)
    parent, box = person.find(".parent img").rect, person.find(".parent div").rect
    assert (box["x"] - parent["x"], box["y"] - parent["y"], box["width"], box["height"]) == (100, 0, 100, 50)
    person.press(Keys.SPACE)
    assert person.find("#zoom img").is_displayed()
    person.press(Keys.SPACE)
    assert labels(person.save(), "parent") == [str(tmp_path / "whole.png")]


def test_a_full_page_draws_few_cards_and_saves_every_row(show, person):
    show([{"image": "", "caption": f"Figure {i}"} | guessed("CT", 1 - i / 1e5) for i in range(6000)])
    assert "5,000 most useful of 6,000" in person.find("#notices").text
    assert person.rows()[0] == 5999 and len(person.rows()) < 100
    person.browser.execute_async_script(
        "grid_ = document.getElementById('grid'); grid_.addEventListener('scroll', arguments[0].bind(null, 0));"
        "grid_.scrollTop = 1e9"
    )
    assert person.rows()[-1] == 1000 and len(person.rows()) < 100
    person.press("a", holding=Keys.CONTROL)
    person.press(Keys.ENTER)
    person.reload()
    assert labels(person.save()) == [""] * 1000 + ["CT"] * 5000


def test_a_sorted_page_opens_on_its_classes_with_the_counts_of_all_rows(show, person, monkeypatch):
    monkeypatch.setattr("figcls.curation.review.command.MOST_FIGURES", 14)
    rows = [guessed("GGEL", 0.9 + i / 1000) for i in range(14)] + [guessed("DRCT", 0.5, doubtful_cut="true")] * 2
    show([row | {"sorted_by": "pretrained"} for row in rows])
    assert person.texts(".heading h2") == ["GGEL chromatography and gel", "DRCT computed tomography"]
    assert person.texts(".heading span") == ["14 · 12 on this page", "2"]
    assert person.rows()[:2] == [11, 10] and person.chip(11).startswith("chromatography and gel?")
    person.push("Show all")
    assert sorted(person.rows()) == list(range(12))
    person.push("Probably badly cut")
    assert person.rows() == [14, 15]
    person.click(14)
    person.press("n")
    person.press("Ultrasound", Keys.ENTER)
    assert labels(person.save()) == [""] * 14 + ["DRUS", ""]
