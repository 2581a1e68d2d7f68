"""The reader of JATS articles: their figures, with what a curator needs to know about each."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from functools import reduce

from lxml import etree

from figcls.documents import labels
from figcls.documents.jats import citing_sentences, full_text
from figcls.documents.licences import RESERVED, Licence, licence_in, stricter
from figcls.documents.prose import Element, plain_text, text_and_bold
from figcls.documents.records import Article, ArticleFigure

_NOT_THE_FIGURE = {
    *("caption", "disp-formula", "fn", "inline-formula", "media", "permissions"),
    *("supplementary-material", "table-wrap"),
}
_PERMISSIONS = etree.XPath("permissions | front-stub/permissions | front/article-meta/permissions")
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
RETRACTED = re.compile(r"(?i)\[?retracted( article)?[:\]]")
_FOR_MINING = re.compile(r"(?i)\btdm\b|text.?mining|data.?mining")


def read_jats(article: Element) -> Article:
    meta = "front/article-meta/"
    years = article.xpath(f"{meta}pub-date/year/text()") or article.xpath(f"{meta}permissions/copyright-year/text()")
    record = Article(
        doi=_article_id(article, "doi"),
        pmcid=_article_id(article, "pmc", "pmcid"),
        title=(title := plain_text(article.find(f"{meta}title-group/article-title"))),
        authors="; ".join(
            filter(None, map(_name, article.xpath(f"{meta}contrib-group/contrib[@contrib-type='author']")))
        ),
        year=min(years, default="").strip(),
        licence=_licence(
            article.xpath(f"{meta}permissions | {meta}license | {meta}copyright-statement"), together=True
        ),
        retracted=_is_marked_retracted(article, title),
        fulltext=full_text(article),
        figures=[],
    )
    found = list(_graphics(article))
    links = [(link, link.get("rid", "")) for link in article.xpath("body//xref[@ref-type='fig']")]
    cited = citing_sentences(links) if links else labels.citing_sentences(_body_without_figures(article))
    for ids, figure in found:
        sentences = (
            sentence for key in (ids if links else [labels.label_key(figure.label)]) for sentence in cited[key]
        )
        record.figures.append(replace(figure, mentions=labels.as_mentions(sentences)))
    return record


def _body_without_figures(article: Element) -> str:
    etree.strip_elements(article, "fig", "fig-group", with_tail=False)
    return "\n".join(map(plain_text, article.iterfind("body//p")))


def _graphics(article: Element) -> Iterator[tuple[list[str], ArticleFigure]]:
    """Every image of every figure, in document order, with the ids by which it is cited.

    Thumbnails, pictures of tables and formulas, and the copies of a figure in a translation are left out.
    """
    seen, translations = (
        set[str](),
        [part for part in article.iter("sub-article") if part.get("article-type") == "translation"],
    )
    for element in article.iter("graphic", "alternatives"):
        figure = next(element.iterancestors("fig", "fig-group", *_NOT_THE_FIGURE), None)
        if figure is None or figure.tag in _NOT_THE_FIGURE or element.getparent().tag == "alternatives":
            continue
        if not (choices := [graphic for graphic in element.iter("graphic") if not _is_thumbnail(graphic)]):
            continue
        group = next(figure.iterancestors("fig-group"), None)
        owners = [figure] if group is None else [group, figure]
        twins = [fig for fig in owners[0].iterfind("fig") if fig.get(_LANGUAGE) and fig is not figure]
        twins = [fig for fig in twins if fig.get(_LANGUAGE) != figure.get(_LANGUAGE)]
        hrefs = [_href(graphic) for graphic in choices]
        label = next(filter(None, (plain_text(owner.find("label")) for owner in (figure, *owners, *twins))), "")
        marks = {hrefs[0]}
        if any(part in translations for part in figure.iterancestors("sub-article")):
            if not seen.isdisjoint({hrefs[0], labels.label_key(label) or None}):
                continue
        else:
            marks.add(labels.label_key(label))
        if twins and hrefs[0] in seen:
            continue
        seen |= marks
        own = [choices[0].find("label"), choices[0].find("caption")]
        texts = [*(part for owner in (*owners, *twins) for part in owner.iterchildren("caption", "legend")), *own]
        caption, bold = text_and_bold(text for text in texts if label or text is not own[0])
        yield (
            [owner.get("id") for owner in (figure, *twins, *owners[:-1]) if owner.get("id")],
            ArticleFigure(
                label=label or plain_text(own[0]),
                caption=caption,
                bold=bold,
                figure_id=figure.get("id", ""),
                licence=_own_licence(choices[0], article),
                credit=" ".join(
                    plain_text(line) for owner in (*owners, choices[0]) for line in owner.iterfind("attrib")
                ),
                hrefs=hrefs,
            ),
        )


def _is_thumbnail(graphic: Element) -> bool:
    return "thumb" in (graphic.get("content-type", "") + graphic.get("specific-use", "")).lower()


def _href(graphic: Element) -> str:
    return next((value.strip() for name, value in graphic.items() if name.endswith("href")), "")


def _name(contributor: Element) -> str:
    for name in contributor.iter("name", "string-name", "collab"):
        parts = [plain_text(name.find(part)) for part in ("given-names", "surname")]
        return " ".join(filter(None, parts)) or " ".join((name.text or "").split())
    return ""


def _own_licence(graphic: Element, article: Element) -> Licence | None:
    """The nearest permissions decide, even if they name no licence: a reprinted figure is not under the article's."""
    for owner in (graphic, *graphic.iterancestors()):
        if owner is article:
            break
        if found := _PERMISSIONS(owner):
            return _licence(found, together=False)
    return None


def _licence(permissions: list[Element], together: bool) -> Licence:
    """An article's statements are read `together`. A figure's may be of different parts, so each must allow use."""

    def granted(elements: list[Element]) -> Licence:
        # PubMed Central marks its copy of the ordinary licence as being for mining, so that counts if it stands alone.
        plain, all_ = (
            " ".join(text for own in elements for text in _statements(own, mining)) for mining in (False, True)
        )
        return licence_in(plain if licence_in(plain).code == RESERVED else all_)

    return granted(permissions) if together else reduce(stricter, (granted([element]) for element in permissions))


def _statements(element: Element, mining: bool) -> Iterator[str]:
    """The words and addresses in it, less those of a licence that has yet to begin or, unless `mining`, is for that."""
    uses = " ".join(element.get(name, "") for name in ("specific-use", "content-type", "license-type"))
    starts = element.xpath("@start_date | license_ref/@start_date") if element.tag != "permissions" else []
    if (mining or not _FOR_MINING.search(uses)) and not (starts and min(starts) > date.today().isoformat()):
        yield from (_href(element), element.text or "")
        for child in element:
            yield from (*_statements(child, mining), child.tail or "")


def _article_id(article: Element, *kinds: str) -> str:
    """The article's own identifier of one of these kinds, such as `doi`."""
    ids = article.iterfind("front/article-meta/article-id")
    return next((plain_text(element) for element in ids if element.get("pub-id-type") in kinds), "")


def _is_marked_retracted(article: Element, title: str) -> bool:
    """Whether the XML itself points to a notice of its retraction, or says so in its title."""
    notice = article.find("front/article-meta/related-article[@related-article-type='retraction-forward']")
    return notice is not None or RETRACTED.match(title) is not None
