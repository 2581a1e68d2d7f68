"""Rebuild the splitter's weights: `python -m figcls.curation.panels.training DATA`, which `make splitter` runs."""

import argparse
import zlib
from pathlib import Path

import lightning as L
from safetensors.torch import save_file

from figcls.curation.panels.splitter import WEIGHTS, Splitter
from figcls.curation.panels.training.fit_detector import DetectorFitting
from figcls.curation.panels.training.fit_reader import ReaderFitting
from figcls.curation.panels.training.sources import read_figures, read_sources
from figcls.runtime.console import plain_errors
from figcls.runtime.devices import choose_device, has_bfloat16
from figcls.runtime.files import atomic_file
from figcls.runtime.runs import ARTICLES
from figcls.runtime.startup import keep_freed_memory

READER_SHARE = 0.5
"""The reader's steps, and the figures that are composed for it, for each of the detector's steps."""


def is_held_out(article: str) -> bool:
    """True for a third of the articles, by which settings are chosen."""
    return zlib.crc32(article.encode()) % 3 == 0


def train(data: Path, out: Path, steps: int, hold_out: bool = False) -> None:
    held_out = {figure.article for figure in read_figures(data) if hold_out and is_held_out(figure.article)}
    sources, device = read_sources(data, held_out), choose_device()
    L.seed_everything(0, verbose=False)
    splitter, few = Splitter(), max(1, round(READER_SHARE * steps))
    for fitting in (ReaderFitting(splitter.reader, sources, few), DetectorFitting(splitter.detector, sources, steps)):
        trainer = L.Trainer(
            accelerator=device.type,
            devices=1,
            precision="bf16-mixed" if has_bfloat16(device) else "32-true",
            max_epochs=1,
            limit_train_batches=fitting.steps,
            logger=False,
            enable_checkpointing=False,
            enable_model_summary=False,
        )
        trainer.fit(fitting)
    state = {name: own.half() if own.ndim > 1 else own for name, own in splitter.cpu().state_dict().items()}
    with atomic_file(out / "weights.safetensors") as temporary:
        save_file({name: own.contiguous() for name, own in state.items()}, temporary)
        temporary.chmod(0o644)
    (out / ARTICLES).write_text("".join(f"{article}\n" for article in sources.articles), "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds compounds/ and panels/")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    parser.add_argument("--steps", type=int, default=7500, help="of the detector, each of 16 figures")
    parser.add_argument("--hold-out", action="store_true", help="leave out a third of the articles, to choose settings")
    keep_freed_memory()
    with plain_errors():
        train(**vars(parser.parse_args()))
