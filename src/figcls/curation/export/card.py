"""The data card: a README.md for people, whose header tells Hugging Face's `datasets` where the files are."""

import re
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, StrictUndefined

import figcls
from figcls.curation.export.formats.layout import Layout
from figcls.curation.export.summary import Summary
from figcls.data.taxonomy import spell_out

CARD = "README.md"


def write_card(path: Path, summary: Summary, layout: Layout) -> None:
    data_files = [{"split": split, "path": pattern} for split, pattern in layout.files.items()]
    config: dict[str, Any] = {"config_name": "default", "data_files": data_files}
    config |= {"features": layout.features} if layout.features else {}
    header = {"license": "other", "task_categories": ["image-classification"], "configs": [config]}
    environment = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    environment.filters |= {"text": as_text, "number": "{:,}".format, "spell_out": spell_out}
    card = environment.from_string((files(__package__) / "card.md.jinja").read_text("utf-8")).render(
        header=yaml.safe_dump(header, sort_keys=False), s=summary, example=layout.example, version=figcls.__version__
    )
    path.write_text(card, encoding="utf-8", errors="replace", newline="\n")


def as_text(words: str) -> str:
    """A user's words on one line, with all that Markdown or HTML would act on escaped."""
    return re.sub(r"[\\`*_{}\[\]<>()#|!&~$:@]", lambda mark: f"&#{ord(mark[0])};", " ".join(words.split()))
