"""README.md and the pages under docs/, parsed as GitHub parses them."""

import itertools
import re
from dataclasses import dataclass

from markdown_it import MarkdownIt

from support import REPOSITORY


@dataclass(frozen=True)
class Block:
    page: str
    language: str
    text: str

    def __str__(self):
        return f"{self.page}: {self.text.splitlines()[0]}"


def names_in(tokens):
    """The words in backticks, outside the examples: a name that an example only uses is not explained."""
    return {
        word
        for token in tokens
        for child in token.children or []
        if child.type == "code_inline"
        for word in re.findall(r"[\w-]+", child.content)
    }


class Page:
    def __init__(self, path):
        self.path = path
        self.text = path.read_text(encoding="utf-8")
        tokens = MarkdownIt("commonmark").enable("table").parse(self.text)
        inline = [child for token in tokens for child in token.children or []]
        self.blocks = [
            Block(path.name, token.info, token.content)
            for token in tokens
            if token.type in ("fence", "code_block")
        ]
        self.links = [
            child.attrs.get("href") or child.attrs["src"]
            for child in inline
            if child.type in ("link_open", "image")
        ]
        self.names = names_in(tokens)
        self.anchors = set()
        sections = {"": []}
        current = sections[""]
        for token, following in itertools.pairwise(tokens):
            if token.type == "heading_open":
                title = "".join(child.content for child in following.children)
                anchor = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
                self.anchors.add(anchor)
                if token.tag == "h2":
                    current = sections.setdefault(anchor, [])
            current.append(token)
        self.names_by_section = {anchor: names_in(section) for anchor, section in sections.items()}


PAGES = {
    path.name: Page(path)
    for path in [
        REPOSITORY / "README.md",
        REPOSITORY / "CONTRIBUTING.md",
        REPOSITORY / "CHANGELOG.md",
        *sorted(REPOSITORY.glob("docs/**/*.md")),
    ]
}
BLOCKS = [block for page in PAGES.values() for block in page.blocks]
