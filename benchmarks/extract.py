"""Time `extract` beside a plain lxml and Pillow loop, at ten times the size, and on 4,000-pixel figures."""

import argparse
import multiprocessing
import resource
import shutil
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from lxml import etree
from PIL import Image

from figcls.curation.extract import extract


def make_articles(source: Path, folder: Path, copies: int) -> None:
    """Copies of the real articles. A few bytes after its end make each picture new to `extract`."""
    for copy in range(copies):
        for file in source.glob("*/*"):
            target = folder / f"{file.parent.name}-{copy}" / file.name
            target.parent.mkdir(parents=True, exist_ok=True)
            data = file.read_bytes()
            is_xml = file.suffix == ".xml"
            target.write_bytes(data.replace(b'"doi">10.', b'"doi">10.%d' % copy) if is_xml else data + b"%d" % copy)


def plain_loop(folder: Path, out: Path) -> float:
    """The time that a short script takes to write each article's text, and to check and copy its figures."""
    start = time.perf_counter()
    out.mkdir()
    for file in folder.glob("*/*.xml"):
        root = etree.parse(file).getroot()
        (out / f"{file.parent.name}.txt").write_text(" ".join(root.itertext()), encoding="utf-8")
        for href in root.xpath("//fig/graphic/@*[local-name() = 'href']"):
            Image.open(file.parent / href).convert("RGB")
            shutil.copy(file.parent / href, out / f"{file.parent.name}-{href}")
    return time.perf_counter() - start


def _timed(folder: Path, panels: bool) -> tuple[int, float, float]:
    import figcls.curation.panels  # noqa: F401  (so that the smaller run is not charged for importing SciPy)

    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        summary = extract([folder], Path(out), panels)
        return summary.figures, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure(folder: Path, panels: bool) -> tuple[int, float, float]:
    """Figures, seconds and peak megabytes (on Linux) of one run, in a small process of its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_timed, folder, panels).result()


def main(copies: int = 2, only_xml: bool = False) -> None:
    from harness import data_folder, record  # It imports torch, which the measured processes must not.

    source = data_folder() / "articles"
    with tempfile.TemporaryDirectory() as scratch:
        small, large, big = (Path(scratch) / name for name in ("small", "large", "big"))
        make_articles(source, small, copies)
        make_articles(source, large, 10 * copies)
        for panels in (False,) if only_xml else (False, True):
            (_, few_seconds, few_mb), (figures, seconds, mb) = measure(small, panels), measure(large, panels)
            peer = {} if panels else {"plain loop figures/s": figures / plain_loop(large, Path(scratch) / "plain")}
            record(
                f"extract{' --panels' * panels}, {figures} figures",
                **{"figures/s": figures / seconds, "time against a tenth": seconds / few_seconds},
                **{"peak MB": mb, "peak MB of a tenth": few_mb},
                **peer,
            )
        if only_xml:
            return
        big.mkdir()
        for file in sorted(source.glob("*/fig?.jpg"))[: 2 * copies]:
            image = Image.open(file)
            size = [side * 4000 // max(image.size) for side in image.size]
            image.resize((size[0], size[1])).save(big / f"{file.parent.name}-{file.stem}.tif", compression="tiff_lzw")
        figures, seconds, mb = measure(big, panels=True)
        record("extract --panels, 4,000-pixel TIFFs", **{"figures/s": figures / seconds, "peak MB": mb})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=2, help="of the four articles in the smaller run")
    parser.add_argument("--only-xml", action="store_true", help="time only what has a peer, and cut no panels")
    main(**vars(parser.parse_args()))
