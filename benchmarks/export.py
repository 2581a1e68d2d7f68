"""Time `export` beside `datasets` building the same Parquet, and measure its memory at a tenth and the whole size."""

import argparse
import sys
from pathlib import Path

import numpy as np
from harness import figcls, python, record, scratch
from PIL import Image

from figcls.data.tables import write_table
from figcls.data.taxonomy import CLASS_NAMES

PEER = """
import os, sys
table, out = sys.argv[1:]
os.environ |= {"HF_HUB_OFFLINE": "1", "HF_DATASETS_CACHE": out + "-cache"}
os.chdir(os.path.dirname(table))
import datasets
from datasets.table import embed_table_storage

figures = datasets.Dataset.from_csv(table).class_encode_column("predicted").cast_column("image", datasets.Image())
figures = figures.with_format("arrow").map(embed_table_storage, batched=True)
figures.to_parquet(out + ".parquet")
"""
"""What `push_to_hub` does. It neither decodes the pictures nor looks for copies, and makes no credit."""


def make_panels(folder: Path, count: int, side: int) -> list[dict[str, object]]:
    """Made-up pictures, one in twenty a larger copy of the one before, with as much text as real rows have."""
    (folder / "panels").mkdir()
    generator, classes, rows = np.random.default_rng(0), list(CLASS_NAMES), []
    for number in range(count):
        if not (is_copy := number % 20 == 19):
            cells = Image.fromarray(generator.integers(0, 256, (6, 6, 3), np.uint8))
        cells.resize((side + 8 * is_copy,) * 2, Image.Resampling.BICUBIC).save(folder / f"panels/{number}.png")
        row = {"id": f"fig-{number:020}", "image": f"panels/{number}.png", "label": "", "licence": "CC BY"}
        row |= {"predicted": classes[number % 30], "confidence": 0.9, "group": f"10.1/{number // 20}"}
        rows.append(row | {"caption": f"Figure {number}, 5 µm. " * 40, "mentions": f"See figure {number}. " * 60})
    return rows


def main(count: int, side: int, keep: bool) -> None:
    report = record if keep else lambda job, **figures: print(job, figures, file=sys.stderr)
    with scratch() as folder:
        rows = make_panels(folder, count, side)
        few, many = folder / "few.csv", folder / "many.csv"
        write_table(few, rows[: count // 10], list(rows[0]))
        write_table(many, rows, list(rows[0]))
        jobs = {"parquet": [], "parquet --keep-copies": ["--keep-copies"]}
        jobs |= {name: ["--format", name] for name in ("webdataset", "folders")}
        for number, (name, options) in enumerate(jobs.items()):
            tenth, whole = (figcls("export", t, "--out", folder / f"{t.stem}{number}", *options) for t in (few, many))
            figures = {"panels/s": count / whole.seconds, "peak MB": whole.peak_mb, "peak MB of a tenth": tenth.peak_mb}
            if "--keep-copies" in options:
                peer = python("-c", PEER, many, folder / "peer")
                figures |= {"datasets panels/s": count / peer.seconds, "datasets peak MB": peer.peak_mb}
            report(f"export {name}, {count:,} panels", **figures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100_000, help="of panels in the larger run")
    parser.add_argument("--side", type=int, default=32, help="of each picture, in pixels")
    parser.add_argument("--rehearse", dest="keep", action="store_false", help="print the figures, and keep none")
    main(**vars(parser.parse_args()))
