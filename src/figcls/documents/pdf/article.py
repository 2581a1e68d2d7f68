"""One PDF as an article. PDFium may hang or crash on a bad file, so this runs in a process of its own: see `reader`."""

import pickle
import re
import sys
from functools import lru_cache

import pypdfium2 as pdfium
from pypdfium2 import raw

from figcls.documents.labels import as_mentions, citing_sentences
from figcls.documents.pdf import credit, pictures
from figcls.documents.pdf.figures import Found, find_figures
from figcls.documents.pdf.prose import Prose
from figcls.documents.pdf.reader import LONGEST_PAGE, MOST_PAGES
from figcls.documents.pdf.text import Page, read_page
from figcls.documents.records import Article, ArticleFigure, DocumentError
from figcls.runtime.boxes import turned

REFERENCES = re.compile(r"(?i)[\d.■ ]*(?:references(?: and notes| cited)?|bibliography|literature cited)\W*")
OPEN_PAGES = 40


class Document(pdfium.PdfDocument):
    """Keeps its last pages open, as loading one means parsing it."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.get_page = lru_cache(OPEN_PAGES)(super().get_page)


def read_pdf(data: bytes, name: str) -> Article:
    try:
        document = Document(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise DocumentError(f"{name} is encrypted. Save a copy without the password.", "encrypted PDF") from None
        cause = "a web page, as from a failed download" if b"<html" in data[:2000].lower() else "damaged, or no PDF"
        raise DocumentError(f"{name} is {cause}. Fetch it again.", "broken PDF") from None
    try:
        return _read(document, name)
    except pdfium.PdfiumError as error:
        raise DocumentError(f"{name} is damaged: {error}", "broken PDF") from None
    finally:
        document.close()


def _read(document: Document, name: str) -> Article:
    if len(document) > MOST_PAGES or any(max(document.get_page_size(i)) > LONGEST_PAGE for i in range(len(document))):
        limits = f"{MOST_PAGES} pages, of at most {LONGEST_PAGE:,} points a side"
        raise DocumentError(f"{name} is past the limit for a PDF: {limits}.", "PDF past a limit")
    pages = [read_page(document[index], index) for index in range(len(document))]
    prose, metadata = Prose(pages), document.get_metadata_dict(skip_empty=True)
    if _is_scanned(document, pages):
        raise DocumentError(
            f"{name} is a scan, or has no text: its figures cannot be told from its pages.", "scanned PDF"
        )
    found = find_figures(pages, prose, lambda page: pictures.render(document, page, grey=True))

    captioned = {line for figure in found for caption in figure.captions for line in caption.lines + caption.more}
    lines = [(page, line) for page in pages for line in page.lines if line not in captioned]
    body = [line for page, line in lines if not line.furniture and line.style.turns == page.turns]
    end = next(
        (index for index, line in enumerate(body) if index > len(body) / 4 and REFERENCES.fullmatch(line.text)), None
    )
    text = prose.text(
        line.text
        for line in body[:end]
        if abs(line.style.size - prose.size) < 1.1 and (len(line.text) > 25 or prose.is_body(line))
    )
    title, authors = credit.title_and_authors(pages[0], prose, metadata)
    small_print = prose.text(
        line.text for page, line in lines if page.index < 2 or line.furniture or page.index > len(pages) / 2
    )
    mentions = citing_sentences(text)
    return Article(
        doi=credit.find_doi(pages, prose, metadata),
        title=title,
        authors=authors,
        year=credit.find_year(
            prose.text(line.text for page, line in lines if page.index in (0, len(pages) - 1) or line.furniture)
        ),
        licence=credit.find_licence(small_print),
        fulltext=f"{title}\n\n{text}".strip(),
        figures=[_figure(document, figure, prose, as_mentions(mentions[figure.captions[0].key])) for figure in found],
        retracted=any(re.match(r"RETRACTED\b", line.text) for line in pages[0].lines),
    )


def _figure(document: Document, found: Found, prose: Prose, mentions: str) -> ArticleFigure:
    label = re.sub(r"(?<=\b[A-Za-z]) (?=[A-Za-z]\b)|(?<=\d) (?=\d)", "", found.captions[0].label)
    caption = " ".join(filter(None, dict.fromkeys(part.text(prose) for part in found.captions)))
    if not found.parts:
        return ArticleFigure(label, caption, mentions, page=found.captions[0].page.index + 1)
    page, box = found.parts[0]
    shown = turned(box, document[page.index].get_rotation() // 90 - page.turns, page.size)
    picture = pictures.picture(document, found.parts)
    return ArticleFigure(label, caption, mentions, page=page.index + 1, box=shown, **picture._asdict())


def _is_scanned(document: Document, pages: list[Page]) -> bool:
    """Without text, or with an image for each page, behind which a program may have put the text that it recognised."""

    def is_scan(page: Page) -> bool:
        covered = False
        for item in document[page.index].get_objects([raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_TEXT]):
            if item.type == raw.FPDF_PAGEOBJ_IMAGE:
                left, bottom, right, top = item.get_bounds()
                covered |= (right - left) * (top - bottom) > 0.85 * page.size[0] * page.size[1]
            elif covered and raw.FPDFTextObj_GetTextRenderMode(item) != raw.FPDF_TEXTRENDERMODE_INVISIBLE:
                return False  # the image is only a background
        return covered

    return not any(page.upright for page in pages) or all(map(is_scan, pages[1:4] or pages))


def serve() -> None:
    """Answer each file that arrives on standard input with its article or its error."""
    while True:  # until the reader kills it, or ends and so closes the pipe
        data, name = pickle.load(sys.stdin.buffer)
        try:
            answer: object = read_pdf(data, name)
        except DocumentError as error:
            answer = error
        except Exception as error:
            answer = DocumentError(f"{name} could not be read: {type(error).__name__}: {error}", "broken PDF")
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve()
