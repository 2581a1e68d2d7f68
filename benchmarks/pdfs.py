"""`extract` on real PDFs, beside PyMuPDF4LLM's layout model: `python benchmarks/pdfs.py [PEER_PYTHON] [SPLIT...]`.

The peer is AGPL, so it runs from an environment of its own, whose Python is the first argument. The scorer and the
peer's script come with the data, in FIGCLS_TEST_DATA/tools. The splits to score are `train` by default, and `test`.
"""

import subprocess
import sys

import peers
import pypdfium2
from harness import data_folder, figcls, record, score, scratch, timed

from figcls.data.tables import read_table

FOLDER, TOOLS = data_folder() / "pdfs", data_folder().parent / "tools"


def main(*arguments: str) -> None:
    splits = [word for word in arguments if word in ("train", "test")] or ["train"]
    files = sorted(FOLDER.glob("*.pdf"))
    pages = sum(len(pypdfium2.PdfDocument(file)) for file in files)
    with scratch() as folder:
        cost, manifests = figcls("extract", *files, "--out", folder / "all"), {"figcls": folder / "all/manifest.csv"}
        rates = {"pages_per_second": pages / cost.seconds}
        for python in (word for word in arguments if word not in splits):
            manifests["peer"] = folder / "peer.csv"
            command = [python, TOOLS / "peer_pdf.py", FOLDER, manifests["peer"]]
            rates["peer_pages_per_second"] = pages / timed(subprocess.check_output, command)[1]
        rates["one_pdf_seconds"] = figcls("extract", files[0], "--out", folder / "one").seconds
        figcls("predict", "pretrained", data_folder() / "modalities/train/GSYS")  # which converts the networks
        rates["sort_pages_per_second"] = pages / figcls("sort", *files, "--out", folder / "sorted").seconds
        if "peer" in manifests:  # it writes no pictures, so the loop gets ours. It cuts no panels
            pictures = [folder / "all" / row["image"] for row in read_table(manifests["figcls"]) if row["image"]]
            loop = timed(peers.plain_loop, peers.network(peers.SIGLIP, pretrained=False), pictures)[1]
            rates["peer_and_siglip_pages_per_second"] = pages / (pages / rates["peer_pages_per_second"] + loop)
        record(f"extract {len(files)} PDFs, {pages} pages", **rates)
        for name, manifest in manifests.items():
            for split in splits:
                record(f"PDF figures, {split}, {name}", **score("pdfs", FOLDER / "figures.csv", manifest, split))


if __name__ == "__main__":
    main(*sys.argv[1:])
