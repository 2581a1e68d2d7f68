"""A browser and a person at it, for the tests of the review page."""

from contextlib import ExitStack
from functools import cache

import pytest
from curation.review_support import BROWSERS, Person, make_manifest, mean_colours

from figcls.curation.review import review


@pytest.fixture(scope="session")
def browsers(tmp_path_factory):
    """Gives a browser and its folder of downloads by name. Each starts once, when it is first needed."""
    with ExitStack() as running:

        @cache
        def start(name):
            profile, downloads = tmp_path_factory.mktemp("profile"), tmp_path_factory.mktemp("downloads")
            return running.enter_context(BROWSERS[name](profile, downloads)), downloads

        yield start


@pytest.fixture
def browser_name():
    return "chromium"


@pytest.fixture
def person(browsers, browser_name, tmp_path):
    person = Person(*browsers(browser_name), tmp_path / "saved")
    yield person
    errors = person.errors()
    person.browser.get("about:blank")
    assert errors == []


@pytest.fixture
def show(person, tmp_path, monkeypatch):
    """Write review.html for some rows or a file, and open it."""
    monkeypatch.setattr("figcls.curation.review.similarity.embed", mean_colours)

    def show(source, **options):
        manifest = make_manifest(tmp_path / "figures", source) if isinstance(source, list) else source
        person.open(review([manifest], tmp_path / "review.html", **options).out)
        return manifest

    return show
