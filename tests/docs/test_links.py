import re
from urllib.parse import unquote, urlsplit

import pytest
from docs.pages import PAGES, Page
from test_import_rules import DRIVER

from support import REPOSITORY


def dead_links(page):
    known = {other.path: other for other in [*PAGES.values(), page]}
    dead = []
    for link in page.links:
        parts = urlsplit(link)
        path = (page.path.parent / unquote(parts.path)).resolve() if parts.path else page.path
        anchors = known[path].anchors if path in known else ()
        if not parts.scheme and not (path.exists() and (not parts.fragment or parts.fragment in anchors)):
            dead.append(link)
    return dead


@pytest.mark.parametrize("name", PAGES)
def test_every_relative_link_leads_somewhere(name):
    assert dead_links(PAGES[name]) == []


def test_a_dead_file_image_or_anchor_is_found(tmp_path):
    path = tmp_path / "page.md"
    path.write_text(
        "## `a_b()`, c\n\n[1](#a_b-c) [2](page.md#d) [3](https://example.org) ![4](e.png)\n\n|x|\n|-|\n|[5](f.md)|"
    )
    assert dead_links(Page(path)) == ["page.md#d", "e.png", "f.md"]


def test_every_page_that_the_source_names_exists():
    source = "".join(
        path.read_text(encoding="utf-8") for path in REPOSITORY.glob("pytest_torchcompat/**/*.py")
    )
    named = set(re.findall(r"(?<![\w/])docs/([\w-]+\.md)", source))
    assert named
    assert sorted(named - PAGES.keys()) == []


def test_every_path_that_the_architecture_names_exists():
    package = REPOSITORY / "pytest_torchcompat"
    paths = re.findall(r"`(\w+/[\w/.]*)`", PAGES["architecture.md"].text)
    roots = (REPOSITORY, package, package / "_driver")
    assert paths
    assert [path for path in paths if not any((root / path).exists() for root in roots)] == []


def test_the_architecture_lists_the_layers_in_their_order():
    assert re.findall(r"^\| `([a-z]+)/` \|", PAGES["architecture.md"].text, re.MULTILINE) == DRIVER


def test_the_readme_links_to_every_page():
    linked = {urlsplit(link).path.rpartition("/")[2] for link in PAGES["README.md"].links}
    assert sorted(PAGES.keys() - linked - {"README.md"}) == []
