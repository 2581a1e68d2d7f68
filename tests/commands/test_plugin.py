"""The example of docs/extending.md, taken from that page: a descriptor from an outside package."""

import os
import re
import tomllib
from pathlib import Path

from support import figcls, in_new_process

from figcls.data.tables import read_table

PAGE = (Path(__file__).parents[2] / "docs/extending.md").read_text(encoding="utf-8")


def example(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_it_trains_is_cached_saves_and_loads(drawn, tmp_path, capsys):
    site, info = tmp_path / "site", tmp_path / "site/ink-1.dist-info"
    info.mkdir(parents=True)
    (site / "ink.py").write_text(example("python"))
    ((name, module),) = tomllib.loads(example("toml"))["project"]["entry-points"]["figcls"].items()
    (info / "METADATA").write_text("Name: ink\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[figcls]\n{name} = {module}\n")
    (tmp_path / "my_conf/experiment").mkdir(parents=True)
    (tmp_path / "my_conf/experiment/ink_svm.yaml").write_text(example("yaml"))

    def installed(*arguments):
        done = in_new_process("-m", "figcls", *arguments, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)})
        assert done.returncode == 0, done.stderr
        return done.stderr

    said = installed(
        "train", "--config-dir", "my_conf", "-m", "experiment=ink_svm", f"data.path={drawn}", "folds=2,3", "out=runs"
    )
    assert said.count("Extracting features") == 1
    installed("predict", "runs/0", drawn, "--out", "again.csv")
    first, again = (
        [row["predicted"] for row in read_table(tmp_path / n)] for n in ("runs/0/predictions.csv", "again.csv")
    )
    assert first == again and len(set(first)) > 3

    assert figcls("predict", tmp_path / "runs/0", drawn) == 1
    assert "install that package" in capsys.readouterr().err
