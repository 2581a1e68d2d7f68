import pytest

from figcls.documents import jats
from figcls.documents import jats_reader as jats_figures
from figcls.errors import FigclsError

BY = '<permissions><license xlink:href="https://creativecommons.org/licenses/by/4.0/"/></permissions>'
GRAPHIC = '<graphic xlink:href="a.png"/>'


def xml(body, meta="", head=""):
    return (
        f'{head}<article xmlns:xlink="http://www.w3.org/1999/xlink" xmlns:mml="http://www.w3.org/1998/Math/MathML">'
        f"<front><article-meta>{meta}</article-meta></front><body>{body}</body></article>"
    )


def article(*parts, **named):
    [found] = jats.parse_articles(xml(*parts, **named).encode(), "a.xml")
    return found


def graphics(body):
    return list(jats_figures.graphics(article(body)))


def test_article_text_is_title_abstract_and_body(tmp_path):
    meta = "<title-group><article-title>Moss</article-title></title-group><abstract><p>It grew.</p></abstract>"
    text = xml("<sec><title>Results</title><p>H<sub>2</sub>O</p><p>helps.</p></sec>", meta)
    (tmp_path / "a.xml").write_text(text.replace("</article>", "<back><ack>Thanks</ack></back></article>"))
    assert jats.article_text(tmp_path / "a.xml") == "Moss\n\nIt grew.\n\nResults H2O helps."


@pytest.mark.parametrize("content", [None, "", "<article><body>", "<html><body>Not found</body></html>"])
def test_a_broken_file_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "broken.xml").write_text(content)
    with pytest.raises(FigclsError, match=r"broken\.xml"):
        jats.article_text(tmp_path / "broken.xml")


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("5&thinsp;&micro;M&nbsp; &agr;&OHgr; &amp;lt; &lt;b&gt;", "5 µM αΩ &lt; <b>"),
        ("<![CDATA[&alpha; <b>]]>", "&alpha; <b>"),
        ("a<!-- note -->b<?page 3?>c<break/>d", "abc d"),
        (
            "<alternatives><tex-math>K_d</tex-math><mml:math><mml:mi>K</mml:mi><mml:mi>d</mml:mi></mml:math></alternatives>",
            "Kd",
        ),
        ("<mml:semantics><mml:mi>x</mml:mi><mml:annotation>\\x</mml:annotation></mml:semantics>", "x"),
        ("<tex-math>\\documentclass{minimal}\\begin{document}$x$\\end{document}</tex-math>", "$x$"),
        ("Steps:<list><list-item><p>one</p></list-item><list-item><p>two</p></list-item></list>", "Steps: one two"),
        ("Cells.<supplementary-material><label>Source data</label></supplementary-material>", "Cells."),
    ],
)
def test_markup_is_reduced_to_its_text(markup, text):
    assert jats.full_text(article(f"<p>{markup}</p>")) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_declared_encodings_and_entities(encoding):
    head = f'<?xml version="1.0" encoding="{encoding}"?><!DOCTYPE article SYSTEM "a.dtd" [<!ENTITY lab "Our lab">]>'
    data = xml("<p>Fälle &beta; &lab;</p>", head=head).encode(encoding)
    assert jats.is_meant_as_article(data)
    assert jats.full_text(jats.parse_articles(data, "a.xml")[0]) == "Fälle β Our lab"


def test_external_entities_and_dtds_are_never_opened(tmp_path):
    (tmp_path / "private.txt").write_text("private")
    (tmp_path / "a.dtd").write_text('<!ENTITY word "private">')
    dtd, private = (tmp_path / "a.dtd").as_uri(), (tmp_path / "private.txt").as_uri()
    head = f'<!DOCTYPE article SYSTEM "{dtd}" [<!ENTITY file SYSTEM "{private}"><!ENTITY % more SYSTEM "{dtd}">%more;]>'
    assert jats.full_text(article("<p>a&file;b &word;</p>", head=head)) == "ab &word;"


def test_nested_entities_are_not_expanded():
    def head(levels):
        nested = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(levels))
        return f'<!DOCTYPE article [<!ENTITY e0 "ha">{nested}]>'

    assert jats.full_text(article("<p>a&e2;b</p>", head=head(2))) == "ab"
    with pytest.raises(FigclsError, match="not well-formed"):
        article("<p>&e9;</p>", head=head(9))


def test_a_set_of_articles_in_a_default_namespace():
    data = f'<pmc-articleset xmlns="https://jats.nlm.nih.gov/ns">{xml("one")}{xml("two")}</pmc-articleset>'.encode()
    assert [jats.full_text(found) for found in jats.parse_articles(data, "a.xml")] == ["one", "two"]


def test_only_pictures_of_figures_count():
    found = graphics(
        f"<table-wrap>{GRAPHIC}</table-wrap><fig><caption><p><disp-formula>{GRAPHIC}</disp-formula></p></caption>"
        f"<table-wrap>{GRAPHIC}</table-wrap><graphic content-type='thumbnail' xlink:href='small.gif'/>"
        "<graphic xlink:href='1.png'/><p><graphic xlink:href='2.png'/></p>"
        "<alternatives><graphic xlink:href='3.tif'/><graphic xlink:href='3.jpg'/></alternatives></fig>"
    )
    assert [graphic.hrefs for graphic in found] == [["1.png"], ["2.png"], ["3.tif", "3.jpg"]]


def test_a_group_gives_its_label_and_caption():
    found = graphics(
        f"<fig-group><label>Figure 1</label><caption><title>Knees.</title></caption><fig>{GRAPHIC}</fig>"
        f"<fig><label>(b)</label><caption><p>Side.</p></caption>{GRAPHIC}</fig></fig-group>"
    )
    assert [(g.label, g.caption) for g in found] == [("Figure 1", "Knees."), ("(b)", "Knees. Side.")]


@pytest.mark.parametrize(
    ("permissions", "licence"),
    [
        ("", None),
        (BY.replace("/by/", "/by-nc-sa/"), "CC BY-NC-SA"),
        (BY.replace("licenses/by", "publicdomain/zero"), "CC0"),
        ("<permissions><copyright-statement>Reprinted by permission</copyright-statement></permissions>", ""),
        (BY + BY.replace("/by/", "/by-nd/"), "CC BY; CC BY-ND"),
        (BY + "<permissions><copyright-holder>A press</copyright-holder></permissions>", ""),
    ],
)
def test_a_figures_own_licence(permissions, licence):
    assert graphics(f"<fig>{GRAPHIC}{permissions}</fig>")[0].licence == licence


def test_the_waiver_for_data_is_not_the_articles_licence():
    waiver = "<license-p>Data: http://creativecommons.org/publicdomain/zero/1.0/</license-p>"
    assert jats_figures.article_licence(article("", BY.replace("/>", f">{waiver}</license>"))) == "CC BY"


@pytest.mark.parametrize(
    ("meta", "retracted"),
    [
        ("<title-group><article-title>RETRACTED ARTICLE: Moss</article-title></title-group>", True),
        ("<title-group><article-title>Retracted eardrums in children</article-title></title-group>", False),
        ('<related-article related-article-type="retraction-forward"/>', True),
    ],
)
def test_retraction_marks(meta, retracted):
    assert jats_figures.is_marked_retracted(article("", meta)) is retracted
