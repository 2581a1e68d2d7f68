"""What a user waits for before any real work: help, a mistake, and one image beside a bare timm script."""

from statistics import median

import peers
import stand_ins
from harness import figcls, python, record, scratch

from figcls.data.tables import write_table

REPEATS = 5


def main() -> None:
    with scratch() as folder:
        data = stand_ins.figures(folder / "data", 50, classes=4)
        image = data / "files/0.jpg"
        for experiment, backbone in peers.BACKBONES.items():
            run = folder / experiment
            figcls(
                "train",
                f"experiment={experiment}",
                f"backbone={backbone}",
                f"data.path={data}/captions.csv",
                f"out={run}",
                *[peers.ALONE] * (experiment == "auto"),
            )
            first = figcls("predict", run, image, cache=(cache := folder / f"{experiment}-cache")).seconds
            images = [data / f"files/{turn}.jpg" for turn in range(1, REPEATS + 1)]  # each is new to that cache
            pairs = [
                (figcls("predict", run, new, cache=cache), python(peers.__file__, backbone, new)) for new in images
            ]
            ours, bare = (median(cost.seconds for cost in costs) for costs in zip(*pairs, strict=True))
            times = {"seconds": ours, "first_seconds": first, "bare_timm_seconds": bare}
            record(f"predict one image, whole process, {experiment}", **times)

        rows = ({"caption": f"figure {index}", "label": index % 2} for index in range(100_000))
        write_table(folder / "many.csv", rows, ["caption", "label"])
        mistakes = {
            "mistyped_predict": ("predict", run, "nowhere"),
            "mistyped_evaluate": ("evaluate", run, "nowhere"),
            "mistyped_train": ("train", "data.path=nowhere"),
            "mistyped_extract": ("extract", "nowhere", "--out", folder / "out"),
            "mistyped_sort": ("sort", "nowhere", "--out", folder / "out"),
            "mistyped_review": ("review", "nowhere", "--out", folder / "out.html"),
            "mistyped_compare": ("compare", "nowhere", "--out", folder / "out.html"),
            "svm_of_100000": ("train", "experiment=text_svm", f"data.path={folder}/many.csv", f"out={folder}/out"),
        }
        commands = {"help": ("--help",), "train_help": ("train", "--help")} | mistakes
        times = {
            name: median(figcls(*arguments, fails=name in mistakes).seconds for _ in range(REPEATS))
            for name, arguments in commands.items()
        }
        record("help and refusals, seconds", **times)


if __name__ == "__main__":
    main()
