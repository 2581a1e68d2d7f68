import pytest

from figcls.documents import jats
from figcls.documents.jats_reader import read_jats
from figcls.documents.licences import Licence, licence_in, of_figure
from figcls.documents.xml_reader import XmlReader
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
    return read_jats(article(body)).figures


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
        ("feija\u0303o", "feijão"),
        ("&aacgr;&b.alpha;&b.Delta;&OHacgr;", "άαΔΏ"),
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
        (BY + BY.replace("/by/", "/by-nd/"), "CC BY-ND"),
        (BY + "<permissions><copyright-holder>A press</copyright-holder></permissions>", ""),
    ],
)
def test_a_figures_own_licence(permissions, licence):
    own = graphics(f"<fig>{GRAPHIC}{permissions}</fig>")[0].licence
    assert (own and own.code) == licence


def test_the_waiver_for_data_is_not_the_articles_licence():
    waiver = "<license-p>Data: http://creativecommons.org/publicdomain/zero/1.0/</license-p>"
    assert read_jats(article("", BY.replace("/>", f">{waiver}</license>"))).licence.code == "CC BY"


@pytest.mark.parametrize(
    ("meta", "retracted"),
    [
        ("<title-group><article-title>RETRACTED ARTICLE: Moss</article-title></title-group>", True),
        ("<title-group><article-title>Retracted eardrums in children</article-title></title-group>", False),
        ('<related-article related-article-type="retraction-forward"/>', True),
    ],
)
def test_retraction_marks(meta, retracted):
    assert read_jats(article("", meta)).retracted is retracted


def address(way, attributes=""):
    return f'<license {attributes} xlink:href="http://creativecommons.org/{way}/"/>'


RESERVED = "<copyright-statement>© 2020 A Press. All rights reserved.</copyright-statement>"
PMC_STYLE = '<license><license_ref specific-use="textmining" content-type="ccbylicense">{}</license_ref></license>'


@pytest.mark.parametrize(
    ("permissions", "code", "way"),
    [
        (address("licenses/by/4.0") + address("licenses/by-nc-nd/3.0"), "CC BY-NC-ND", "licenses/by-nc-nd/3.0/"),
        (address("licenses/by-nc/4.0") + address("licenses/by-nd/4.0"), "CC BY-NC-ND", ""),
        (address("licenses/by/3.0/igo"), "CC BY", "licenses/by/3.0/igo/"),
        (RESERVED + address("licenses/by/4.0", 'specific-use="tdm"'), "all rights reserved", ""),
        (PMC_STYLE.format("https://creativecommons.org/licenses/by/4.0/"), "CC BY", "licenses/by/4.0/"),
        (
            '<license><license_ref start_date="2999-01-01">creativecommons.org/licenses/by/4.0/</license_ref></license>',
            "",
            "",
        ),
        (
            '<license><license_ref start_date="2019-01-01">creativecommons.org/licenses/by/4.0/</license_ref></license>',
            "CC BY",
            "licenses/by/4.0/",
        ),
        (address("publicdomain/zero/1.0") + address("licenses/by-nc/4.0"), "CC BY-NC", "licenses/by-nc/4.0/"),
        (address("publicdomain/zero/1.0"), "CC0", "publicdomain/zero/1.0/"),
        (
            "<license><p>The Creative Commons Public Domain Dedication waiver (creativecommons.org/publicdomain/zero/1.0/) applies to the data.</p></license>",
            "",
            "",
        ),
        (
            "<copyright-statement>Lee et al. Under the Creative Commons Attribution License.</copyright-statement>",
            "CC BY",
            "",
        ),
        (RESERVED, "all rights reserved", ""),
    ],
)
def test_an_article_never_gets_more_rights_than_it_grants(permissions, code, way):
    licence = read_jats(article("", f"<permissions>{permissions}</permissions>")).licence
    assert licence == (code, way and f"https://creativecommons.org/{way}")


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("the Creative Commons Attribution-NonCommercial-NoDerivs License", "CC BY-NC-ND"),
        ("Creative Commons Attribution-Non Commercial-No Derivatives License 4.0 (CCBY-NC-ND)", "CC BY-NC-ND"),
        ("a Creative Commons Attribution-Noncommercial-Share Alike 3.0 licence", "CC BY-NC-SA"),
        ("available under a CC-BY-NC 4.0 International license", "CC BY-NC"),
        ("Creative Commons Attribution License, which permits unrestricted non-commercial use", "CC BY-NC"),
        ("Creative Commons Attribution 4.0 License, and permits any use, also commercial", "CC BY"),
        ("made available under the Creative Commons CC0 public domain dedication", "CC0"),
        ("a Creative Commons licence", ""),
        ("5 cc by mouth", ""),
    ],
)
def test_a_licence_in_words(words, code):
    assert licence_in(words).code == code


@pytest.mark.parametrize(
    ("credit", "code"),
    [
        ("Cells, injected with 5 cc by hand.", "CC BY"),
        ("Shown with permission of the patient.", "CC BY"),
        ("Reprinted with permission from Lee (2010).", ""),
        ("Photograph courtesy of a museum.", ""),
        ("Adapted from [3], CC BY-NC 4.0.", "CC BY-NC"),
        ("Icon under CC0.", "CC BY"),
        ("© A Press, all rights reserved.", "all rights reserved"),
    ],
)
def test_a_borrowed_figure_does_not_inherit(credit, code):
    (figure,) = graphics(f"<fig>{GRAPHIC}<attrib>{credit}</attrib></fig>")
    assert of_figure(Licence("CC BY"), figure.credit).code == code and of_figure(Licence(), credit).code[:2] != "CC"


def test_a_graphics_own_words_and_the_legend_join_the_caption():
    found = graphics(
        "<fig><label>Figure 2</label><caption><p>Knees.</p></caption><legend><p>F, femur.</p></legend>"
        "<graphic xlink:href='a'><label>A</label><caption><p>Front.</p></caption></graphic><graphic xlink:href='b'/></fig>"
    )
    assert [(g.label, g.caption) for g in found] == [
        ("Figure 2", "Knees. F, femur. A Front."),
        ("Figure 2", "Knees. F, femur."),
    ]


def test_a_translated_figure_appears_once():
    def fig(language, word, href):
        return f'<fig xml:lang="{language}"><label>{word} 1</label><caption><p>{language}</p></caption><graphic xlink:href="{href}"/></fig>'

    twins = graphics(f"<fig-group>{fig('en', 'Figure', 'a')}{fig('pt', 'Figura', 'a')}</fig-group>")
    translation = f'<sub-article article-type="translation"><body>{fig("pt", "Figura", "a-pt")}</body></sub-article>'
    assert [g.caption for g in twins] == ["en pt"] and len(graphics(fig("en", "Figure", "a") + translation)) == 1


@pytest.mark.parametrize("linked", [True, False])
def test_credit_and_the_sentences_that_cite_a_figure(linked):
    def cite(ids, text):
        return f'<xref ref-type="fig" rid="{ids}">{text}</xref>' if linked else text

    figures = "".join(
        f'<fig id="f{n}"><label>Figure {n}</label><caption><p>As in {cite("f1", "Fig. 1")}.</p></caption>{GRAPHIC}</fig>'
        for n in (1, 2, 3)
    )
    body = f"<p>It grew. Lee et al. saw less ({cite('f1', 'Fig. 1A')}).{figures} {cite('f1 f2', 'Figures 1 and 2')} agree. So.</p>"
    meta = (
        "<title-group><article-title>Moss</article-title></title-group><contrib-group><contrib contrib-type='author'>"
        "<name><surname>One</surname><given-names>A.</given-names></name></contrib><contrib contrib-type='author'>"
        "<collab>A Group</collab></contrib><contrib contrib-type='editor'><name><surname>Two</surname></name></contrib>"
        "</contrib-group><pub-date><year>2021</year></pub-date><pub-date><year>2020</year></pub-date>"
    )
    found = read_jats(article(body, meta))
    assert (found.title, found.authors, found.year) == ("Moss", "A. One; A Group", "2020")
    both = "Figures 1 and 2 agree."
    assert [figure.mentions for figure in found.figures] == [f"Lee et al. saw less (Fig. 1A). {both}", both, ""]


@pytest.mark.parametrize(
    ("markup", "text", "bold"),
    [
        ("<p>A liver.</p>", "A liver.", []),
        ("<title><bold>Moss  grows.</bold></title><p>\n<bold> a </bold> wet, (<bold>b</bold>) dry</p>", "Moss grows. a wet, (b) dry", ["Moss grows.", "a", "b"]),
        ("<p>feija\u0303o <italic><bold>A<bold>–C</bold></bold></italic><bold> </bold>x</p>", "feijão A–C x", ["A–C"]),
        ("<p>Cells.</p><supplementary-material><bold>Data</bold></supplementary-material><p><bold>B</bold></p>", "Cells. B", ["B"]),
    ],
)  # fmt: skip
def test_the_bold_stretches_of_a_caption(markup, text, bold):
    [figure] = graphics(f"<fig><caption>{markup}</caption>{GRAPHIC}</fig>")
    assert figure.caption == text and [text[start:end] for start, end in figure.bold] == bold


def test_bold_stretches_count_from_the_start_of_joined_captions():
    jats_group = f"<fig-group><caption><p>Moss.</p></caption><fig><caption><p><bold>a</bold> wet</p></caption>{GRAPHIC}</fig></fig-group>"
    elsevier = (
        '<article xmlns:ce="x"><item-info/><ce:figure><ce:caption><ce:simple-para>Moss.</ce:simple-para></ce:caption><ce:figure>'
        '<ce:caption><ce:simple-para><ce:bold>a</ce:bold> wet</ce:simple-para></ce:caption><ce:link locator="gr1"/></ce:figure></ce:figure></article>'
    )
    for data in (xml(jats_group), elsevier):
        [figure] = XmlReader().read(data.encode(), "a.xml")[0].figures
        assert (figure.caption, figure.bold) == ("Moss. a wet", ((6, 7),))


def test_elseviers_own_xml():
    data = (
        '<article xmlns:ce="http://www.elsevier.com/xml/common/dtd"><item-info><ce:pii>S12-3(4)</ce:pii><ce:doi>10.5555/e</ce:doi>'
        '<ce:copyright year="2019">A Press. All rights reserved.</ce:copyright></item-info><ce:floats><ce:figure id="f1">'
        '<ce:label>Fig. 1</ce:label><ce:caption><ce:simple-para>Crust.</ce:simple-para></ce:caption><ce:figure><ce:link locator="gr1a"/>'
        "</ce:figure></ce:figure></ce:floats><head><ce:title>Bread</ce:title><ce:author-group><ce:author><ce:given-name>A.</ce:given-name>"
        '<ce:surname>One</ce:surname></ce:author></ce:author-group></head><body><ce:sections><ce:para>It rose. See <ce:cross-ref refid="f1">Fig. 1</ce:cross-ref>.'
        "</ce:para></ce:sections></body></article>"
    )
    (found,) = XmlReader().read(data.encode(), "a.xml")
    assert (found.doi, found.authors, found.year, found.licence.code) == (
        "10.5555/e",
        "A. One",
        "2019",
        "all rights reserved",
    )
    assert found.fulltext == "Bread\n\nIt rose. See Fig. 1." and "1-s2.0-S1234-gr1a_lrg" in found.figures[0].hrefs
    assert [(f.label, f.caption, f.mentions) for f in found.figures] == [("Fig. 1", "Crust.", "See Fig. 1.")]
