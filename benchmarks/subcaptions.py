"""`split_caption` on real captions: `python benchmarks/subcaptions.py [SPLIT...]`.

The scorer comes with the data, in FIGCLS_TEST_DATA/tools. The splits to score are `train` by default, and `test`.
"""

import json
import sys

from harness import data_folder, record, score, scratch, seconds

from figcls import split_caption

TRUTH = data_folder() / "subcaptions/captions.jsonl"


def measure(split: str) -> None:
    with TRUTH.open(encoding="utf-8") as file:
        captions = {row["id"]: row["caption"] for row in map(json.loads, file) if row["split"] == split}
    rows = [{"id": name, "subcaptions": split_caption(caption)} for name, caption in captions.items()]
    rate = len(captions) / seconds(lambda: list(map(split_caption, captions.values())))
    with scratch() as folder:
        (answers := folder / "answers.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        record(f"sub-captions, {split}", **score("captions", TRUTH, answers, split), captions_per_second=rate)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["train"]:
        measure(name)
