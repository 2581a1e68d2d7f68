"""Browsing, saving and keeping work in the review page, opened as a file and used by mouse and keyboard."""

import csv
import json

import pytest
from curation.review_support import guessed, in_both_browsers, labels, make_panels, page_data
from PIL import Image

from figcls.data.sources import read_figures
from figcls.data.tables import read_table, write_table

Keys = pytest.importorskip("selenium.webdriver").Keys
SELECTED = '[aria-selected="true"]'


def test_from_no_labels_by_search_likeness_and_cluster(show, person, tmp_path):
    show([{"caption": "A Western  blot of p53" if i == 3 else "Cells"} for i in range(12)])
    person.press("/", "western blot")
    assert person.rows() == [3]
    person.press(Keys.DOWN)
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
    person.press(Keys.RIGHT, "c", Keys.ENTER, Keys.ENTER)
    assert person.rows() == [3, 2, 4, 1, 0, 5] and person.rows(SELECTED) == [1]
    saved = person.save()
    assert labels(saved) == ["", "", "gel", "CT", "gel", "CT"]
    assert not {"predicted", "confidence", "unfamiliar"} & set(read_table(saved)[0])


def test_selecting_filtering_undo_and_redo(show, person):
    show([guessed("CT", 0.9 + i / 100) for i in range(4)] + [{"label": "gel"}])
    person.click(0)
    person.click(2, holding=Keys.CONTROL)
    person.tick(3)
    assert person.rows(SELECTED) == [0, 2, 3]
    person.push("gel")  # The filter, which must drop the selection that it hides.
    assert person.rows() == [4]
    person.press("o", Keys.ESCAPE)
    assert person.rows(".labelled") == [4]

    person.tick(0, 2)
    person.find("#class-buttons button:nth-child(2)").click()
    person.click(4)
    person.press(Keys.DELETE)
    assert person.rows(".labelled") == [0, 2]
    person.press("u", "u")
    assert person.rows(".labelled") == [4] and person.rows(SELECTED) == []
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
    for row, keys in enumerate([("a",), ("n", "western  BLOT", Keys.ENTER), ("o",)]):
        person.click(row)
        person.press(*keys)
    saved = person.save()
    assert labels(saved)[:3] == ["a chart", "Western blot", "Other"]
    show(saved)
    assert person.texts("#class-buttons button") == ["Aa chart", "WWestern blot"]


@in_both_browsers
def test_unsaved_work_survives_a_reload_and_the_next_page(show, person, tmp_path):
    show([{}] * 3)
    person.click(0)
    person.press("o")
    person.reload()
    assert person.chip(0) == "✓ other" and "1 change" in person.find("#save").text

    rows = [row | guessed("CT", 0.9) for row in reversed(read_table(tmp_path / "figures/manifest.csv"))]
    write_table(tmp_path / "figures/predicted.csv", rows, list(rows[0]))
    show(tmp_path / "figures/predicted.csv")
    assert "Kept 1 answer" in person.find("#notices").text
    assert labels(person.save()) == ["", "", "other"]
    assert "change" not in person.find("#save").text


def test_storage_is_left_alone_until_the_browser_has_taken_the_page_in(show, person):
    """Chromium gives a page that asks sooner, about one time in ten, a storage that loses all its labels."""
    source = """
        (navigator.locks ?? {}).query = () => new Promise((done) => setTimeout(done, 50))
            .then(() => window.ready = true);
        const real = Object.getOwnPropertyDescriptor(window, "localStorage");
        window.uses = [];
        const get = () => (uses.push(!!window.ready), real.get.call(window));
        const listen = window.addEventListener;
        window.addEventListener = (type, ...rest) => (type === "storage" && get(), listen(type, ...rest));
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
    person.press("c")
    show(saved)
    assert person.chip(0) == "✓ CT"


@pytest.mark.parametrize(("save_first", "newer"), [(False, "gel"), (True, "gel"), (True, "")])
def test_where_the_file_differs_the_person_chooses_before_saving(show, person, save_first, newer):
    show([{}, {}])
    person.tick(0, 1)
    person.press("o")
    if save_first:
        person.save()
    show([{"label": newer}, {"label": "other"}])
    assert person.chip(0) == (f"✓ {newer}" if newer else "no label")
    person.push("Save labels.csv")
    assert person.texts("#question td")[1:] == [newer or "no label", "other"]
    assert labels(person.save(push=["Use mine" if newer else "Keep the file's"])) == ["other" if newer else "", "other"]
    person.reload()
    assert person.chip(0) == ("✓ other" if newer else "no label") and not person.texts(".warning")


def test_a_table_that_lacks_her_figures_is_not_saved_as_labels_csv_unasked(show, person):
    show([{}] * 3)
    person.tick(2)
    person.press("o")
    show([{}] * 2)
    assert len(labels(person.save(["Save labels.csv", "Save as some-labels.csv"], "some-labels.csv"))) == 2
    person.save(["Save labels.csv", "They are not needed"])
    person.save()


def test_work_that_version_0_2_stored_opens_whole_with_its_keys(show, person, tmp_path):
    show([{}, {"label": "gel"}, {}])
    data, blank = page_data(tmp_path / "review.html"), {"label": "", "test": False}
    edits = {
        data["keys"][row]: {
            "answer": answer,
            "filed": blank,
            "content": data["figures"][row]["content"],
            "version": "0",
        }
        for row, answer in {0: {"label": "CT", "test": False}, 2: {"label": "gel", "test": True}}.items()
    }
    stored = json.dumps({"edits": edits, "classes": ["gel", "CT"], "version": "0"})
    person.browser.execute_script("localStorage.setItem(...arguments)", data["storage"], stored)
    person.reload()
    assert person.texts("#class-buttons button") == ["2CT", "1gel"]
    saved = person.save()
    assert labels(saved) == ["CT", "gel", "gel"] and labels(saved, "split") == ["", "", "test"]


def test_a_download_that_the_browser_refuses_is_not_called_saved_and_loses_nothing(show, person):
    show([{}, {}])
    person.browser.execute_script("HTMLAnchorElement.prototype.click = () => {}")
    person.click(0)
    person.press("o")
    person.push("Save labels.csv")
    while not (text := person.find("#notices").text):
        assert person.errors() == []
    assert "was asked to download" in text and "saved" not in text.lower()
    show([{}] * 3)
    assert labels(person.save()) == ["other", "", ""]


def test_a_label_does_not_pass_to_a_new_picture_of_the_same_name(show, person, tmp_path):
    manifest = show([{}, {}])
    person.press("a", holding=Keys.CONTROL)
    person.press("o")
    Image.new("RGB", (9, 9)).save(tmp_path / "figures/f0.png")
    show(manifest)
    assert labels(person.save()) == ["", "other"]


@pytest.mark.parametrize("save_first", [False, True])
def test_a_sample_from_the_first_manifest_keeps_the_labels_given_since(show, person, save_first):
    manifest = show([{}] * 4)
    person.press("a", holding=Keys.CONTROL)
    person.press("o")
    if save_first:
        show(person.save())
    show(manifest, sample=1)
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


@in_both_browsers
def test_users_text_stays_text_and_reads_back_unchanged(show, person, tmp_path):
    texts = ["=1+1", "'=A1", " @x", "-80 °C", "-3", "+1e5", "'tis", 'a,"b"\r\nc;d', "</script><!--<b>β</b>", "{{ x }}"]
    rows = [{"caption": f"{text.strip()} <img src=x>", "=note": text, "group": "007"} for text in texts]
    rows[0] |= {"label": "<b>bold</b>", "id": "<b>id</b>"}
    rows[1] |= {"label": "__proto__"}
    manifest = show([*rows, {"image": "", "error": "broken article"}], compare=0)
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
    person.press("a")
    saved = person.save()
    assert labels(saved, "Plane") == ["axial", "axial"] and labels(saved) == ["CT", "MR"]


def test_class_folders_are_saved_as_a_manifest(show, person, tmp_path):
    for name in ("CT/a.png", "gel/b.png"):
        (tmp_path / "set" / name).parent.mkdir(parents=True)
        Image.new("RGB", (9, 9)).save(tmp_path / "set" / name)
    show(tmp_path / "set", class_folders=True)
    person.click(0)
    person.press("e")
    assert [(f.image.name, f.label) for f in read_figures(person.save())] == [("a.png", "gel"), ("b.png", "gel")]


def test_a_panel_is_seen_in_its_figure_with_its_letter_and_credit(show, person, tmp_path):
    show(make_panels(tmp_path / "sorted", [(0, 0, 200, 200), (200, 0, 400, 100)]))
    person.click(1)
    parent, box = person.find(".parent image").rect, person.find(".parent rect").rect
    shares = [(box["x"] - parent["x"]) / parent["width"], box["height"] / parent["height"]]
    assert shares == pytest.approx([0.5, 0.5], abs=0.02)
    assert person.texts("#subcaption, #caption") == ["Part B.", "All parts."]
    assert all(text in person.find("#details").text for text in ("Panel B", "On gels", "Licence: CC BY"))
    assert labels(person.save(), "parent") == [str(tmp_path / "sorted/images/whole.png")] * 2


def test_class_confidence_licence_and_article_filter_together(show, person):
    from selenium.webdriver.support.select import Select

    cells = [(n, c, lic, a) for n in ("GGEL", "DRCT") for c in (0.6, 0.95) for lic in ("CC BY", "") for a in "xy"]
    show([guessed(name, sure, licence=licence, article=article) for name, sure, licence, article in cells])
    person.push("computed tomography")
    person.find("#low").send_keys("90", Keys.ENTER)
    Select(person.find("#licence")).select_by_value("unknown")
    assert sorted(person.rows()) == [14, 15]
    Select(person.find("#article")).select_by_value("y")
    assert person.rows() == [15] and person.texts(".class .filter span:last-child") == ["0 + 1", "0 + 1"]
    person.push("Clear the filters")
    person.click(person.rows()[0])
    person.push("Its figures")
    assert len(person.rows()) == 8 and len({cells[row][3] for row in person.rows()}) == 1


def test_rows_that_are_not_shown_have_their_cause(show, person):
    show([{}, {"image": "gone.png"}, {"image": "", "error": "the PDF is encrypted"}])
    person.push("Why?")
    first, cause, *rest = person.texts("#question td")
    assert first == "f1" and cause.endswith("file not found") and rest == ["f2", "the PDF is encrypted"]


@in_both_browsers
def test_a_large_page_reaches_every_row_and_shows_the_files_themselves(show, person, tmp_path, monkeypatch):
    monkeypatch.setattr("figcls.curation.review.pictures.MOST_HELD", 1)
    Image.new("RGB", (30, 20)).save(tmp_path / "a #%ä.png")
    Image.new("RGB", (40, 20)).save(tmp_path / "b.tif")
    rows = [{"image": "", "caption": f"Figure n{i}"} | guessed("CT", 0.9 + i / 1e5) for i in range(6000)]
    rows[0]["image"], rows[1]["image"] = "../a #%ä.png", "../b.tif"
    show(rows, compare=0)
    assert "data:image" not in json.dumps(page_data(tmp_path / "review.html"))
    widths = (
        "Promise.all([...document.querySelectorAll('.card img')].map((i) => i.decode().then(() => i.naturalWidth)))"
    )
    assert person.browser.execute_script(f"return {widths}") == [30, 40]
    person.scroll_to(10**7)
    assert person.rows()[-1] == 5999 and len(person.rows()) < 100
    person.press("/", "n5998", Keys.DOWN, "o", Keys.ESCAPE, Keys.ESCAPE)
    person.press("a", holding=Keys.CONTROL)
    person.press(Keys.ENTER)
    name = page_data(tmp_path / "review.html")["storage"]
    stored = person.browser.execute_script("return localStorage.getItem(arguments[0]).length", name)
    assert stored / 6000 * 100_000 < 4e6  # browsers give about five million characters
    person.reload()
    assert labels(person.save()) == ["CT"] * 5998 + ["other", "CT"]


def test_a_sorted_page_opens_on_its_classes_by_name(show, person):
    rows = [guessed("GGEL", 0.9 + i / 1000) for i in range(14)] + [guessed("DRCT", 0.5, doubtful_cut="true")] * 2
    show([row | {"sorted_by": "pretrained"} for row in rows])
    assert person.texts(".heading h2") == ["chromatography and gel", "computed tomography"]
    assert person.texts(".heading span") == ["14", "2"]
    assert person.rows()[:2] == [13, 12] and person.chip(13).startswith("chromatography and gel?")
    person.push("Show all")
    assert sorted(person.rows()) == list(range(14))
    person.push("Clear the filters")
    person.push("Probably badly cut")
    assert person.rows() == [14, 15]
    person.click(14)
    person.press("n")
    person.press("Ultrasound", Keys.ENTER)
    assert labels(person.save()) == [""] * 14 + ["DRUS", ""]
