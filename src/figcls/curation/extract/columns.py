"""The columns of the manifest that `extract` writes."""

import re

from figcls.curation.extract.articles import PAGE_BOX
from figcls.curation.extract.store import BOX

COLUMNS = (
    *("id", "image", "label", "article", "doi", "figure_id", "figure_label", "caption", "fulltext_file"),
    *("licence", "retracted", "group", "source", "error", "mentions", "title", "authors", "year", "licence_url"),
    *("page", *PAGE_BOX, "panel", "subcaption"),
)
PANEL_COLUMNS = ("parent", *BOX)
OURS = {*COLUMNS, *PANEL_COLUMNS} - {"label"}
EDITABLE = (
    *("article", "doi", "figure_id", "figure_label", "caption", "licence", "retracted", "group"),
    *("title", "authors", "year", "licence_url", "panel", "subcaption"),
)
SINCE_0_2 = COLUMNS[COLUMNS.index("mentions") :]
OUR_ID = re.compile("(fig|error)-[0-9a-f]{20}")

MANIFEST, ORIGINAL = "manifest.csv", ".extracted.csv"
"""The second holds the cells as they were extracted, so that the next run can tell which of them a person edited."""
