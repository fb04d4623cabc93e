"""Reading the manual: its headings, links, code and YAML examples."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from markdown_it import MarkdownIt

from tests.support.needs import ROOT


@dataclass
class Page:
    path: Path

    def __repr__(self):
        return str(self.path.relative_to(ROOT))

    @cached_property
    def text(self):
        return self.path.read_text()

    @cached_property
    def _blocks(self):
        return MarkdownIt().enable("table").parse(self.text)

    @cached_property
    def _inlines(self):
        return [child for block in self._blocks for child in block.children or ()]

    @cached_property
    def anchors(self):
        """The headings' anchors, spelled as GitHub spells them, and those of the tables' rows."""
        pairs = zip(self._blocks, self._blocks[1:], strict=False)
        headings = [inline.content for block, inline in pairs if block.type == "heading_open"]
        spelled = [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]
        return spelled + re.findall(r'<a id="([^"]+)">', self.text)

    @property
    def links(self):
        """The addresses of the links and images that stay in the repository."""
        addresses = [each.attrs.get("href") or each.attrs.get("src") for each in self._inlines]
        return [address for address in addresses if address and "://" not in address]

    @property
    def spans(self):
        return [each.content for each in self._inlines if each.type == "code_inline"]

    def fences(self, *languages):
        return [block.content for block in self._blocks if block.type == "fence" and block.info in languages]

    @property
    def code(self):
        """Each code span, and each line of shell."""
        scripts = [fence.replace("\\\n", " ") for fence in self.fences("sh", "console", "")]
        return [*self.spans, *(line for script in scripts for line in script.splitlines())]


PAGES = {path: Page(path) for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])}


def doc(name):
    return PAGES[ROOT / "docs" / name]
