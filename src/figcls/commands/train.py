import runpy
import sys


def train() -> None:
    """Train a model: figcls train data.path=figures/ out=runs/a. `figcls train --help` lists the settings."""
    del sys.argv[1]
    runpy.run_module("figcls.train", run_name="__main__", alter_sys=True)  # DDP starts its other ranks as this module
