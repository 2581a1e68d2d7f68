"""`figcls review` of many figures: `python benchmarks/review.py [FIGURES]`."""

import sys

import stand_ins
from harness import figcls, python, record, scratch

CONTACT_SHEET = """
import base64, csv, io, pathlib, sys
from PIL import Image
table = pathlib.Path(sys.argv[1])
with open(sys.argv[2], "w") as page:
    for row in csv.DictReader(table.open()):
        image, file = Image.open(table.parent / row["image"]), io.BytesIO()
        image.thumbnail((134, 134))
        image.save(file, "JPEG", quality=85)
        page.write(f'<img src="data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}">{row["caption"]}')
"""
"""The peer of `review`: a thumbnail of each figure, in a page that does nothing."""


def main(count: int = 20_000) -> None:
    with scratch() as folder:
        data, page = stand_ins.figures(folder / "data", count) / "captions.csv", folder / "review.html"
        cold, again = (figcls("review", data, "--out", page).seconds for _ in range(2))
        record(
            f"review of {count} figures",
            cold_seconds=cold,
            cached_seconds=again,
            sample_seconds=figcls("review", data, "--out", page, "--sample", min(5000, count // 4)).seconds,
            contact_sheet_seconds=python("-c", CONTACT_SHEET, data, page).seconds,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
