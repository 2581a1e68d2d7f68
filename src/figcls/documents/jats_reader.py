"""The reader of JATS articles: their figures, with what a curator needs to know about each."""

import re
from collections.abc import Iterator

from lxml import etree

from figcls.documents.jats import Element, full_text, is_meant_as_article, parse_articles, plain_text
from figcls.documents.records import Article, ArticleFigure

_NOT_THE_FIGURE = {
    *("caption", "disp-formula", "fn", "inline-formula", "media", "permissions"),
    *("supplementary-material", "table-wrap"),
}
_HREF = re.compile(rb"""href\s*=\s*["']([^"'<>]+)""")
_PERMISSIONS = etree.XPath("permissions | front-stub/permissions | front/article-meta/permissions")
_CREATIVE_COMMONS = re.compile(
    r"creativecommons\.org/(?:licenses/(by(?:-n[cd]|-sa)*)\b|(?:publicdomain|licenses)/zero)"
)


class JatsReader:
    suffixes: tuple[str, ...] = (".xml", ".nxml")

    def linked_files(self, data: bytes) -> list[str] | None:
        return [href.decode(errors="replace") for href in _HREF.findall(data)] if is_meant_as_article(data) else None

    def read(self, data: bytes, name: str) -> list[Article]:
        return [
            Article(
                doi=article_id(article, "doi"),
                pmcid=article_id(article, "pmc", "pmcid"),
                licence=article_licence(article),
                retracted=is_marked_retracted(article),
                fulltext=full_text(article),
                figures=list(graphics(article)),
            )
            for article in parse_articles(data, name)
        ]


def graphics(article: Element) -> Iterator[ArticleFigure]:
    """Every image of every figure, in document order. Thumbnails and pictures of tables and formulas are left out."""
    for element in article.iter("graphic", "alternatives"):
        figure = next(element.iterancestors("fig", "fig-group", *_NOT_THE_FIGURE), None)
        if figure is None or figure.tag in _NOT_THE_FIGURE or element.getparent().tag == "alternatives":
            continue
        choices = [graphic for graphic in element.iter("graphic") if not _is_thumbnail(graphic)]
        if choices:
            group = next(figure.iterancestors("fig-group"), None)
            owners = [figure] if group is None else [group, figure]
            yield ArticleFigure(
                hrefs=[_href(graphic) for graphic in choices],
                figure_id=figure.get("id", ""),
                label=next(filter(None, (plain_text(owner.find("label")) for owner in reversed(owners))), ""),
                caption=" ".join(filter(None, (plain_text(owner.find("caption")) for owner in owners))),
                licence=_own_licence(choices[0], article),
            )


def _is_thumbnail(graphic: Element) -> bool:
    return "thumb" in (graphic.get("content-type", "") + graphic.get("specific-use", "")).lower()


def _href(graphic: Element) -> str:
    return next((value.strip() for name, value in graphic.items() if name.endswith("href")), "")


def _own_licence(graphic: Element, article: Element) -> str | None:
    """The nearest permissions decide, even if they name no licence: a reprinted figure is not under the article's."""
    for owner in (graphic, *graphic.iterancestors()):
        if owner is article:
            break
        if found := _PERMISSIONS(owner):
            return _licence_code(found)
    return None


def article_licence(article: Element) -> str:
    return _licence_code(article.xpath("front/article-meta/permissions | front/article-meta/license"))


def _licence_code(permissions: list[Element]) -> str:
    """PMC's code for the Creative Commons address in each `<license>`. Where parts differ, all are listed."""
    codes = []
    for element in permissions:
        texts = element.xpath("descendant-or-self::license//@* | descendant-or-self::license//text()")
        match = _CREATIVE_COMMONS.search(" ".join(texts).lower())
        codes.append("" if not match else f"CC {match[1].upper()}" if match[1] else "CC0")
    return "; ".join(dict.fromkeys(codes)) if all(codes) else ""


def article_id(article: Element, *kinds: str) -> str:
    """The article's own identifier of one of these kinds, such as `doi`."""
    ids = article.iterfind("front/article-meta/article-id")
    return next((plain_text(element) for element in ids if element.get("pub-id-type") in kinds), "")


def is_marked_retracted(article: Element) -> bool:
    """Whether the XML itself points to a notice of its retraction, or says so in its title."""
    title = plain_text(article.find("front/article-meta/title-group/article-title"))
    notice = article.find("front/article-meta/related-article[@related-article-type='retraction-forward']")
    return notice is not None or re.match(r"(?i)\[?retracted( article)?[:\]]", title) is not None
