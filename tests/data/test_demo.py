from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from figcls.data import demo
from figcls.data.images.reader import open_image
from figcls.data.sources import read_figures
from figcls.data.taxonomy import CLASS_NAMES


def contents(folder):
    return [path.read_bytes() for path in sorted(folder.rglob("*.*"))]


def test_the_set_is_complete_and_varied(tmp_path):
    figures = read_figures(demo.draw_demo(tmp_path, per_class=4))
    counts = Counter(figure.label for figure in figures)
    assert list(counts.values()) == [4] * 8
    assert counts.keys() <= CLASS_NAMES.keys()
    assert {label[0] for label in counts} == {"D", "G"}
    assert all(f.caption and f.fulltext and f.group and not f.split for f in figures)
    assert 8 < len({figure.group for figure in figures}) < 32
    assert len({open_image(figure.image).size for figure in figures}) > 25


def test_the_seed_decides(tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        demo.draw_demo(tmp_path / name, 1, seed)
    assert contents(tmp_path / "a") == contents(tmp_path / "b") != contents(tmp_path / "c")


def test_it_is_drawn_once_and_again_when_files_or_code_change(tmp_path, monkeypatch):
    drawn, draw = [], demo.draw_demo
    monkeypatch.setenv("FIGCLS_CACHE", str(tmp_path))
    monkeypatch.setattr(demo, "draw_demo", lambda folder: drawn.append(draw(folder, 1)))
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: demo.demo_manifest(), range(2))
    assert drawn == [first] == [second]

    (image := read_figures(first)[0].image).unlink()
    assert demo.demo_manifest() == first
    assert image.exists()

    (tmp_path / "changed.py").write_text("other code")
    monkeypatch.setattr(demo, "__file__", str(tmp_path / "changed.py"))
    assert demo.demo_manifest() != first
