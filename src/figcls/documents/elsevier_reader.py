"""The reader of Elsevier's own XML, as its article API and its packages give it."""

from dataclasses import replace

from figcls.documents.jats import citing_sentences
from figcls.documents.jats_reader import RETRACTED
from figcls.documents.labels import as_mentions
from figcls.documents.licences import licence_in
from figcls.documents.prose import Element, plain_text, text_and_bold
from figcls.documents.records import Article, ArticleFigure


def is_elsevier(root: Element) -> bool:
    return root.tag == "full-text-retrieval-response" or root.find("item-info") is not None


def read_elsevier(root: Element) -> Article:
    def first(*paths: str) -> str:
        return next(filter(None, (plain_text(root.find(path)) for path in paths)), "")

    figures = []
    for link in root.xpath(".//figure/link"):
        owners = list(link.iterancestors("figure"))[::-1]  # a figure may hold one for each of its panels
        caption, bold = text_and_bold(part for owner in owners for part in owner.iterchildren("caption", "legend"))
        locator, pii = link.get("locator", ""), "".join(filter(str.isalnum, first(".//item-info/pii")))
        figure = ArticleFigure(
            label=next(filter(None, (plain_text(owner.find("label")) for owner in owners)), ""),
            caption=caption,
            bold=bold,
            figure_id=owners[0].get("id", ""),
            credit=" ".join(plain_text(part) for owner in owners for part in owner.iterchildren("source", "copyright")),
            hrefs=[name + size for size in ("_lrg", "") for name in (locator, f"1-s2.0-{pii}-{locator}")],
        )
        figures.append(figure)
    title, authors = (
        first(".//head/title", ".//simple-head/title", "coredata/title"),
        root.iterfind(".//author-group/author"),
    )
    terms = root.xpath(
        "coredata/openaccessUserLicense | coredata/copyright | .//oa-user-license | .//item-info/copyright"
    )
    copyright_ = root.find(".//item-info/copyright")
    parts = [title, *map(plain_text, root.xpath(".//head/abstract | .//body/sections"))]
    record = Article(
        doi=first(".//item-info/doi", "coredata/doi"),
        title=title,
        authors="; ".join(" ".join(map(plain_text, a.iterchildren("given-name", "surname"))) for a in authors),
        year=first("coredata/coverDate")[:4] or ("" if copyright_ is None else copyright_.get("year", "")),
        licence=licence_in(" ".join(map(plain_text, terms))),
        fulltext="\n\n".join(filter(None, parts)),
        figures=figures,
        retracted=bool(RETRACTED.match(title)),
    )
    cited = citing_sentences((link, link.get("refid", "")) for link in list(root.iter("cross-ref", "cross-refs")))
    return replace(record, figures=[replace(f, mentions=as_mentions(cited[f.figure_id or " "])) for f in figures])
