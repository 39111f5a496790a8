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
        # The words in backticks, outside the examples: a name that an example only uses is not explained.
        self.names = {
            word
            for child in inline
            if child.type == "code_inline"
            for word in re.findall(r"[\w-]+", child.content)
        }
        self.anchors = set()
        for token, heading in itertools.pairwise(tokens):
            if token.type == "heading_open":
                title = "".join(child.content for child in heading.children)
                self.anchors.add(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-"))


PAGES = {
    path.name: Page(path)
    for path in [
        REPOSITORY / "README.md",
        REPOSITORY / "CONTRIBUTING.md",
        *sorted(REPOSITORY.glob("docs/**/*.md")),
    ]
}
BLOCKS = [block for page in PAGES.values() for block in page.blocks]
