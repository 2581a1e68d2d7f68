"""Figures from PDFs: layouts, pictures, bad files, and articles that are there as XML too."""

import csv
import io
import sys

import pypdfium2 as pdfium
import pytest
from curation.test_extract import packed, png, write
from curation.typesetting import BOTH, LEFT, LEGEND, RIGHT, Page, pdf, text_page, title_page
from PIL import Image
from support import figcls

from figcls.curation.extract import extract
from figcls.data.tables import read_table
from figcls.documents.labels import citing_sentences, label_key
from figcls.documents.pdf import reader
from figcls.documents.pdf.article import read_pdf
from figcls.documents.pdf.prose import Prose
from figcls.documents.pdf.text import Line, Style
from figcls.documents.pdf.text import Page as TextPage
from figcls.runtime.boxes import share_inside


def in_one_column(page):
    page.body(LEFT, 70, 200), page.body(RIGHT, 70, 500)
    page.body(LEFT, int(page.caption(LEFT, 400)) + 15, 520)
    return [page.chart((50, 215, 290, 390))]


def across_both_with_a_short_caption(page):
    page.photo((50, 70, 280, 250)), page.chart((320, 70, 550, 250)), page.caption(LEFT, 260)
    page.body(LEFT, 320, 450), page.body(RIGHT, 320, 450)
    return [(50, 70, 550, 250)]


def side_by_side(page):
    page.caption(LEFT, 260), page.caption(RIGHT, 230, 2)
    return [page.chart((50, 70, 290, 250)), page.photo((310, 70, 550, 220))]


def one_over_the_other(page):
    page.caption(BOTH, 258), page.caption(BOTH, 500, 2)
    return [page.chart((100, 70, 500, 250)), page.photo((100, 290, 500, 490))]


def captions_above(page):
    page.caption(BOTH, 70), page.caption(BOTH, 305, 2)
    return [page.chart((100, 100, 500, 290)), page.photo((100, 335, 500, 520))]


def captions_beside(page):
    page.caption((50, 170), 70), page.caption((50, 170), 290, 2)
    return [page.chart((190, 70, 550, 270)), page.chart((190, 290, 550, 500))]


def framed_and_tinted(page):
    page.frame((45, 65, 555, 300), fc="#e8e0d0"), page.caption(BOTH, 270), page.body(BOTH, 320, 400)
    return [page.photo((150, 80, 450, 255))]


def under_a_table_and_a_formula(page):
    page.body(BOTH, 70, 110), page.write(250, 130, "$y = a x^2 + b$"), page.table(BOTH, 150), page.caption(BOTH, 470)
    return [page.chart((100, 265, 500, 460))]


def caption_in_two_columns(page):
    page.lines(
        LEFT,
        260,
        ["Figure 1. Growth of the cultures over ten days,", "measured in three separate flasks,"],
        8,
        family="sans-serif",
    )
    page.lines(
        (262, 500),
        260,
        ["with the mean of each drawn as a line. And so", "it was on each of the following days."],
        8,
        family="sans-serif",
    )
    return [page.photo((50, 70, 550, 250))]


def a_sequence_of_letters_alone(page):
    page.body(BOTH, 70, 200), page.caption(BOTH, 300)
    page.lines((100, 400), 220, ["ACGTTGCAAC" * 5] * 6, family="monospace")
    return [(100, 222, 401, 292)]


def title_above_and_legend_below(page):
    page.lines(BOTH, 70, f"Figure 1. {LEGEND[:37]}", 9, family="sans-serif"), page.body(BOTH, 340, 450)
    page.lines(BOTH, 300, LEGEND[38:], 8, family="sans-serif")
    return [page.chart((60, 95, 500, 292))]


def caption_in_the_bodys_font_with_no_space_after_it(page):
    page.body(BOTH, int(page.lines(BOTH, 260, f"Figure 1: {LEGEND}")), 400)
    return [page.photo((100, 70, 500, 250))]


def key_between_figure_and_caption(page):
    page.photo((50, 70, 550, 250)), page.lines((60, 400), 255, 2 * LEGEND, 7), page.caption(BOTH, 295)
    return [(50, 70, 550, 282)]


def caption_right_under_a_note_in_its_font(page):
    (
        page.lines(BOTH, 252, "Bars show the standard error of three flasks", 8, family="sans-serif"),
        page.caption(BOTH, 261.6),
    )
    page.photo((50, 70, 550, 250))
    return [(50, 70, 550, 261)]


def caption_after_an_arrow(page):
    page.lines(BOTH, 260, f"▶ Figure 1. {LEGEND}", 8, family="sans-serif")
    return [page.photo((50, 70, 550, 250))]


LAYOUTS = [in_one_column, across_both_with_a_short_caption, side_by_side, one_over_the_other, captions_above]
LAYOUTS += [captions_beside, framed_and_tinted, under_a_table_and_a_formula, caption_in_two_columns]
LAYOUTS += [a_sequence_of_letters_alone, title_above_and_legend_below, key_between_figure_and_caption]
LAYOUTS += [caption_in_the_bodys_font_with_no_space_after_it, caption_right_under_a_note_in_its_font]
LAYOUTS += [caption_after_an_arrow]


def figures_of(*pages, **options):
    return read_pdf(pdf(title_page(), *pages, **options), "a.pdf").figures


def assert_placed(figure, page, box):
    assert figure.page == page and min(share_inside(figure.box, box), share_inside(box, figure.box)) > 0.93


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    boxes = layout(page := Page())
    figures = figures_of(page, text_page(), text_page())
    assert [figure.label for figure in figures] == [f"Figure {n + 1}" for n in range(len(boxes))]
    for figure, box in zip(figures, boxes, strict=True):
        assert_placed(figure, 2, box)
        assert figure.caption.removesuffix(" And so it was on each of the following days.") == LEGEND


@pytest.mark.parametrize(("rotation", "box"), [(0, (100, 150, 400, 700)), (90, (100, 100, 650, 400))])
def test_a_figure_that_is_printed_sideways_comes_out_upright(rotation, box):
    (page := Page()).photo((100, 150, 400, 700), (300, 550))
    page.write(420, 700, f"Figure 1. {LEGEND}", 8, rotation=90, rotation_mode="anchor")
    (figure,) = figures_of(page, rotation={1: rotation})
    assert_placed(figure, 2, box)
    image = Image.open(io.BytesIO(figure.picture))
    assert figure.caption == LEGEND and image.width > 1.7 * image.height


def test_a_caption_goes_on_over_the_page_and_so_may_a_figure():
    first, second, third = Page(), Page(), Page()
    first.chart((50, 70, 550, 690))
    first.lines(
        BOTH,
        700,
        [
            f"Figure 1. {LEGEND[:80]}",
            "and a second line that is as long as the first one was, and that ends in the middle of a",
        ],
        8,
        family="sans-serif",
    )
    second.lines(BOTH, 70, "sentence, which goes on here at the top of the next page.", 8, family="sans-serif")
    second.body(BOTH, 100, 200), second.photo((50, 220, 550, 600)), second.caption(BOTH, 610, 2, "Cont.")
    third.photo((50, 70, 550, 270), seed=1), third.caption(BOTH, 280, 2)
    one, two = figures_of(first, second, third)
    assert one.caption.endswith("in the middle of a sentence, which goes on here at the top of the next page.")
    image = Image.open(io.BytesIO(two.picture))
    assert (two.page, two.caption) == (3, LEGEND) and image.height / image.width == pytest.approx(588 / 504, abs=0.02)


@pytest.mark.parametrize("caption_first", [False, True])
def test_a_figure_that_fills_its_page_has_its_caption_on_the_next_one_over(caption_first):
    box, other = (full := Page()).chart((50, 70, 550, 740)), Page()
    other.caption(BOTH, 700 if caption_first else 70), other.body(BOTH, 120, 680)
    (figure,) = figures_of(*([other, full] if caption_first else [full, other]), text_page())
    assert_placed(figure, 2 + caption_first, box)


@pytest.mark.parametrize("labelled", [False, True])
def test_a_manuscript_lists_its_legends_apart(labelled):
    legends, pages, number = Page(), [Page(), Page()], 100
    legends.write(80, 80, "Figure legends", 12)
    for figure in (1, 2):
        legends.lines((80, 520), 100 * figure, f"Figure {figure}. {LEGEND} {LEGEND}", leading=2)
        for line in range(3):
            legends.write(30, 100 * figure + 10 + 20 * line, str(number := number + 1))
    boxes = [pages[0].chart((100, 150, 500, 450)), pages[1].photo((100, 150, 500, 450))]
    for figure, page in enumerate(pages if labelled else (), start=1):
        page.write(100, 120, f"Figure {figure}", 14)
    figures = figures_of(text_page(), legends, *pages, heads=False)
    assert [figure.caption for figure in figures] == [f"{LEGEND} {LEGEND}"] * 2
    for number, (figure, box) in enumerate(zip(figures, boxes, strict=True), start=4):
        assert_placed(figure, number, box)


def test_a_lone_image_keeps_its_pixels_and_anything_else_is_rendered_sharply():
    page = Page()
    page.photo((50, 70, 290, 250), (400, 300)), page.caption(LEFT, 260)
    (
        page.photo((310, 70, 550, 250), (1200, 900)),
        page.write(320, 90, "A", 14, color="white"),
        page.caption(RIGHT, 260, 2),
    )
    page.chart((50, 400, 290, 580)), page.caption(LEFT, 590, 3)
    lone, lettered, chart = (Image.open(io.BytesIO(figure.picture)) for figure in figures_of(page))
    assert lone.size == (400, 300) and lettered.width == pytest.approx(1220, abs=12) and chart.width > 700


def test_an_embedded_jpeg_is_kept_byte_for_byte():
    (page := Page()).caption(LEFT, 260)
    Image.linear_gradient("L").resize((400, 300)).save(jpeg := io.BytesIO(), "JPEG")
    for mirrored in (False, True):
        document = pdfium.PdfDocument(pdf(title_page(), page, heads=False))
        (image := pdfium.PdfImage.new(document)).load_jpeg(io.BytesIO(jpeg.getvalue()))
        image.set_matrix(pdfium.PdfMatrix(240, 0, 0, -180 if mirrored else 180, 50, 730 if mirrored else 550))
        (own := document[1]).insert_obj(image), own.gen_content(), document.save(saved := io.BytesIO())
        assert (read_pdf(saved.getvalue(), "a.pdf").figures[0].picture == jpeg.getvalue()) != mirrored


def test_ligatures_and_hyphens_are_mended():
    style, texts = (
        Style("serif", 10, 0),
        ["a well-known e\x1fect that is not di\x1ferent at all", "the cells were counted every day"],
    )
    prose = Prose([TextPage(0, (600, 800), [Line(text, (50, 300, 290, 310), style, style) for text in texts])])
    lines = ["\ufb01ve cul\x02", "tures, well\x02", "known, in bu\x1fer, IL\x02", "6 and anti\x02", "CD4"]
    assert prose.text(lines) == "five cultures, well-known, in buffer, IL-6 and anti-CD4"


def test_labels_and_citations():
    assert (
        len(
            {
                label_key(label)
                for label in ("Figure 1.", "FIG. 1", "F I G U R E 1", "Figura 1", "Fig. (1).", "Figure-1:")
            }
        )
        == 1
    )
    assert label_key("F I G U R E 1 0 Cells") == "f10" and label_key("Figure 1 3 days") == "f1"
    assert (
        len({label_key(label) for label in ("Figure 1", "Figure S1", "Scheme 1", "Figure 1—figure supplement 1")}) == 4
    )
    cited = citing_sentences("See Figs. 1–3 and 5. Lee et al. Agree (Fig. 2A, 10 days). So does Supplementary Fig. 1.")
    assert {key: len(set(own)) for key, own in cited.items()} == {"f1": 1, "f2": 2, "f3": 1, "f5": 1, "fS1": 1}


@pytest.fixture(scope="module")
def article():
    side_by_side(page := Page())
    return pdf(title_page(), page, text_page())


def rows_of(folder, files, **options):
    summary = extract([write(folder / "in", files)], folder / "out", **options)
    return read_table(summary.manifest), summary


def test_a_row_has_its_page_its_credit_and_its_context(article, tmp_path):
    (row, _), summary = rows_of(tmp_path, {"moss.pdf": article, "notes.docx": b"", "words.pdf": pdf(text_page())})
    wanted = {"article": "moss.pdf", "doi": "10.5555/moss.1", "group": "10.5555/moss.1", "figure_label": "Figure 1"}
    wanted |= {"title": "Growth of moss cells under light", "authors": "Ann One; Ben van Two; Cy Three", "year": "2021"}
    wanted |= {
        "licence": "CC BY-NC",
        "page": "2",
        "mentions": "As Figure 1 shows, the growth was steady and even over the days.",
    }
    assert {name: row[name] for name in wanted} == wanted and float(row["page_x1"]) == pytest.approx(290, abs=2)
    text = (tmp_path / "out" / row["fulltext_file"]).read_text()
    assert "The cells grew well" in text and "Journal of Mosses" not in text and "flasks, with the mean" not in text
    assert "Read: PDF (1).\nPassed over: .docx file (1), article without figures (1)." in str(summary)


def jats(doi, *hrefs):
    figures = "".join(
        f'<fig><label>Fig. {n}</label><caption><p>From XML.</p></caption><graphic href="{href}"/></fig>'
        for n, href in enumerate(hrefs, 1)
    )
    meta = f'<article-id pub-id-type="doi">{doi}</article-id>'
    return f'<article><front><article-meta>{meta}</article-meta></front><body><p>Words.</p>{figures}<media href="s1.pdf"/></body></article>'.encode()


@pytest.mark.parametrize("way", ["a/x.pdf", "a/other.pdf", "0/other.pdf", "zip"])
@pytest.mark.parametrize("complete", [True, False])
def test_an_article_in_both_forms_appears_once_and_the_pdf_fills_in(way, complete, article, tmp_path):
    files = {"a/x.xml": jats("10.5555/MOSS.1", "1", "2"), "a/2.png": png(2)} | ({"a/1.png": png(1)} if complete else {})
    side_by_side(page := Page())
    files["a/s1.pdf"] = pdf(title_page("10.5555/data.9"), page) if complete else pdf(page, text_page())
    files = {"a.zip": packed(".zip", files | {"a/main.pdf": article})} if way == "zip" else files | {way: article}
    rows, summary = rows_of(tmp_path, files)
    assert [(row["figure_label"], row["caption"], row["error"]) for row in rows] == [
        (f"Fig. {n}", "From XML.", "") for n in (1, 2)
    ]
    assert [row["page"] for row in rows] == ["" if complete else "2", ""] and summary.figures == 2
    assert (tmp_path / "out" / rows[0]["fulltext_file"]).read_text().startswith("Words.")
    assert summary.passed_over["attachment of an article"] == 1


def test_of_two_pdfs_of_one_article_the_first_fills_in(article, tmp_path):
    files = {"a.zip": packed(".zip", {"p.pdf": article}), "b.pdf": article, "c/x.xml": jats("10.5555/moss.1", "1")}
    rows, summary = rows_of(tmp_path, files)
    assert [row["source"] for row in rows] == ["a.zip/p.pdf"] * 2 and rows[1]["caption"] == "From XML."
    assert (summary.read["PDF"], summary.passed_over["PDF of an article read from XML"]) == (1, 1)


def test_bad_pdfs_are_error_rows_with_their_causes(article, tmp_path, monkeypatch):
    Image.linear_gradient("L").save(scan := io.BytesIO(), "PDF")
    (recognised := text_page()).photo((0, 0, 600, 800))
    recognised.figure.axes[0].set_zorder(9)
    lock = b"/Encrypt <</Filter/Standard/V 1/R 2/P -4/O(%s)/U(%s)>> /Root" % (b"a" * 32, b"b" * 32)
    (long := pdfium.PdfDocument.new()).new_page(9000, 100), long.save(huge := io.BytesIO())
    files = {
        "1.pdf": scan.getvalue(),
        "2.pdf": pdf(recognised),
        "3.pdf": article.replace(b"/Root", lock),
        "4.pdf": article[:900],
    }
    files |= {"5.pdf": b"<!doctype html><html>", "6.pdf": huge.getvalue(), "7.pdf": article, "8.pdf": b""}
    rows, summary = rows_of(tmp_path, files)
    causes = ["is a scan", "is a scan", "is encrypted", "is damaged", "web page", "past the limit", "", "", "damaged"]
    assert all(
        cause in row["error"] and bool(cause) != bool(row["image"]) for row, cause in zip(rows, causes, strict=True)
    )
    assert summary.causes == {"scanned PDF": 2, "encrypted PDF": 1, "broken PDF": 3, "PDF past a limit": 1}
    assert figcls("extract", tmp_path / "in/1.pdf", "--out", tmp_path / "none") == 1


MOODY_WORKER = """
import os, time
from figcls.documents.pdf import article
real = article.read_pdf
article.read_pdf = lambda data, name: os.abort() if "crash" in name else time.sleep(60) if "hang" in name else real(data, name)
article.serve()
"""


def test_a_pdf_that_hangs_or_kills_the_reader_costs_only_its_own_row(article, tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "WORKER", (sys.executable, "-c", MOODY_WORKER))
    monkeypatch.setattr(reader, "MOST_SECONDS", 6)
    rows, _ = rows_of(tmp_path, dict.fromkeys(["a-crash.pdf", "b-hang.pdf", "c.pdf", "d-crash.pdf", "e.pdf"], article))
    crashed, late = "crashed the PDF reader.", "was not read within 6 seconds, the limit."
    assert [row["error"].partition(" ")[2] for row in rows] == [crashed, late, "", "", crashed, "", ""]


def test_the_real_packages(shared, tmp_path):
    folder = shared / "inputs/packages"
    rows = read_table(extract([folder], tmp_path).manifest)
    found = [
        [r["article"], r["figure_id"], r["source"].rpartition("/")[2], r["figure_label"], r["caption"], r["licence"]]
        for r in rows
    ]
    assert sorted(found) == sorted(list(csv.reader((folder / "expected.csv").open(encoding="utf-8-sig")))[1:])


def test_real_pdfs_of_the_training_split(shared, tmp_path):
    truth = [
        row for row in read_table(shared / "data/pdfs/figures.csv") if row["split"] == "train" and row["pdf"] < "5"
    ]
    rows = read_table(extract([shared / "data/pdfs" / row["pdf"] for row in truth], tmp_path).manifest)
    found = {(row["article"], label_key(row["figure_label"])): row for row in rows}
    assert len(rows) == len(truth) > 15
    for want in truth:
        got = found[want["pdf"], label_key(want["figure_label"])]
        assert (got["doi"].lower(), got["licence"] in (want["licence"], "")) == (want["doi"].lower(), True)
        assert len(got["caption"]) == pytest.approx(len(want["caption"]), rel=0.1)
        if want["page"]:
            tight, outer, mine = (
                [float(row[side + c]) for c in ("x0", "y0", "x1", "y1")]
                for row, side in ((want, "page_"), (want, "outer_"), (got, "page_"))
            )
            assert got["page"] == want["page"] and min(share_inside(tight, mine), share_inside(mine, outer)) > 0.85
