"""`extract --panels` on real compound figures: `python benchmarks/panels.py [SPLIT...]`, by default `train`.

The shipped weights have learned from the training split, so only `test` says how good they are.
"""

import sys
from pathlib import Path

from harness import data_folder, figcls, record, score, scratch, seconds
from PIL import Image

from figcls.curation.extract import extract
from figcls.curation.panels import split_panels
from figcls.data.tables import read_table

TRUTH = data_folder() / "compounds/boxes.csv"


def measure(split: str) -> None:
    files = sorted({TRUTH.parent / row["image"] for row in read_table(TRUTH) if row["split"] == split})
    with scratch() as folder:
        whole = figcls("extract", *files, "--panels", "--out", folder / "out")
        record(f"panels, {split}", **score("compounds", TRUTH, folder / "out/manifest.csv", split))
        outs = (folder / str(number) for number in range(4))
        warm = seconds(lambda: extract(files, next(outs), panels=True))
    alone = seconds(lambda: [split_panels(Image.open(file)) for file in files], repeats=1)
    rates = {"command": whole.seconds, "extract_in_python": warm, "split_panels_one_by_one": alone}
    record(f"figures cut a second, {split}", **{name: len(files) / time for name, time in rates.items()})


def singles(folder: Path) -> None:
    """Single pictures of other sources. Some of their charts and diagrams do hold several panels."""
    whole = [len(split_panels(Image.open(file))) == 1 for file in sorted(folder.glob("*/*.jpg"))]
    record(f"left whole, modalities/{folder.name}", per_cent=100 * sum(whole) / len(whole))


if __name__ == "__main__":
    for name in sys.argv[1:] or ["train"]:
        measure(name)
        singles(data_folder() / "modalities" / name)
