"""A person corrects the boxes of panels in the page, and every command then reads her boxes."""

import shutil

import numpy as np
import pytest
from curation.review_support import in_both_browsers, labels, make_manifest, make_panels
from PIL import Image
from support import train

from figcls.curation.export import export
from figcls.data.images.reader import open_image
from figcls.data.sources import read_figures
from figcls.data.tables import read_table
from figcls.engine.cache import Cache
from figcls.engine.image_hashes import image_hashes
from figcls.errors import ImageError

Keys = pytest.importorskip("selenium.webdriver").Keys
HALVES = [(0, 0, 180, 200), (220, 0, 400, 100)]


def panels(saved):
    """The letter, sub-caption, label and box of each row that is not set aside. Its picture must be that box."""
    found = []
    for figure in read_figures(saved):
        if not figure.skip:
            box = tuple(int(figure.columns[side]) for side in ("x0", "y0", "x1", "y1"))
            assert np.array_equal(open_image(figure.image), Image.open(figure.columns["parent"]).crop(box))
            found.append((figure.columns["panel"], figure.columns["subcaption"], figure.label, box))
    return found


@in_both_browsers
def test_boxes_are_moved_resized_split_merged_and_drawn(show, person, tmp_path):
    show(make_panels(tmp_path / "sorted", HALVES, label="GFIG"))
    person.click(1)
    person.press(".")
    person.drag((300, 50), (290, 50))
    person.drag((390, 100), (380, 90))
    person.push("Split top")
    person.drag((90, 120))
    person.drag((250, 150), (350, 190))
    person.find("#box-letter").send_keys("C")
    person.push("Use these boxes")
    assert len(person.rows()) == 6
    moved, drawn = ("B", "Part B.", "GFIG", (210, 0, 380, 90)), ("C", "", None, (250, 150, 350, 190))
    halves = [("A", "Part A.", None, box) for box in [(0, 0, 180, 120), (0, 120, 180, 200)]]
    assert panels(person.save()) == [moved, *halves, drawn]

    person.reload()
    person.press(Keys.RIGHT, ".")
    person.drag((90, 60))
    person.drag((90, 160), holding=Keys.SHIFT)
    person.push("Merge")
    person.drag((300, 170))
    person.push("Remove")
    person.push("Use these boxes")
    assert panels(person.save()) == [("A", "Part A.", "GFIG", HALVES[0]), moved]
    person.press("u")
    assert panels(person.save()) == [moved, *halves, drawn]


def test_her_boxes_last_through_rounds_and_a_move_and_reach_the_export_without_the_old_guess(show, person, tmp_path):
    folder = tmp_path / "sorted"
    manifest = show(make_panels(folder, HALVES))
    person.click(0)
    person.push("Edit boxes")
    person.push("Split left")
    person.drag((100, 100))
    person.push("Use these boxes")
    person.click(2)
    person.press("n", "ultrasound", Keys.ENTER)
    expected = panels(saved := person.save())
    assert [(label, box) for *_, label, box in expected[1:]] == [("DRUS", (0, 0, 100, 200)), (None, (100, 0, 180, 200))]
    assert len(set(labels(saved, "id"))) == 4 and labels(saved, "licence") == ["CC BY"] * 4

    show(manifest)  # from the browser's storage
    assert panels(person.save()) == expected
    shutil.copy(saved, folder)
    show(manifest)  # from the file, and not a second time from the storage
    person.push("All figures")
    assert sorted(person.rows()) == [1, 2, 3] and person.chip(3) == "no label" and panels(person.save()) == expected

    folder = folder.rename(tmp_path / "moved")
    assert panels(folder / "labels.csv") == expected
    export(folder / "labels.csv", tmp_path / "from-labels", format="folders", keep_copies=True)
    shutil.copy(saved, folder)
    export(folder, tmp_path / "from-folder", format="folders", keep_copies=True)
    for out in ("from-labels", "from-folder"):
        sizes = {path.parent.name: Image.open(path).size for path in (tmp_path / out).rglob("*.png")}
        assert sizes == {"GGEL": (180, 100), "DRUS": (100, 200), "unlabelled": (80, 200)}


def test_a_box_reads_as_that_part_of_the_upright_image_under_a_hash_of_its_own(tmp_path):
    tags = Image.Exif()
    tags[0x0112] = 6
    Image.effect_noise((40, 20), 60).save(tmp_path / "a.jpg", exif=tags)
    names = ["a.jpg", "a.jpg#xywh=2,25,10,5", "a.jpg#xywh=2,25,10,6"]
    figures = read_figures(make_manifest(tmp_path, [{"image": name} for name in names]))
    assert np.array_equal(open_image(figures[1].image), open_image(figures[0].image).crop((2, 25, 12, 30)))
    assert len(set(image_hashes(figures, Cache(False))[0]) - {None}) == 3
    assert [row["image"] for row in read_table(tmp_path / "manifest.csv")] == names


def test_training_and_prediction_see_the_box_and_not_its_parent(tmp_path, tiny_resnet):
    whole = Image.new("RGB", (128, 64), "red")
    whole.paste("blue", (64, 0, 128, 64))
    whole.save(tmp_path / "a.png")
    rows = [
        {"image": f"a.png#xywh={x},0,{size},60", "label": name if size < 60 else ""}
        for x, name in [(0, "red"), (64, "blue")]
        for size in (40, 50, 60)
    ]
    rows += [{"label": name} for name in ["red", "green", "blue"] * 2]
    train(
        tmp_path / "run",
        "experiment=resnet_pinv",
        f"backbone={tiny_resnet}",
        f"data.path={make_manifest(tmp_path, rows)}",
        "data.test_share=0",
    )
    assert labels(tmp_path / "run/predictions.csv", "predicted")[:6] == ["red"] * 3 + ["blue"] * 3


@pytest.mark.parametrize(
    ("name", "cause"),
    [("a.png#xywh=5,0,5,9", "within"), ("a.png#xywh=0,0,0,9", "within"), ("b.png#xywh=0,0,1,1", "not found")],
)
def test_a_box_that_cannot_be_cut_is_an_error_like_any_bad_image(tmp_path, name, cause):
    Image.new("RGB", (9, 9)).save(tmp_path / "a.png")
    with pytest.raises(ImageError, match=cause):
        open_image(tmp_path / name)
