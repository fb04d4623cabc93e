"""Hooks for MkDocs. They add the pages from the repository's top, and keep the links that work on GitHub."""

import os
import re
from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).resolve().parents[1]
FROM_THE_TOP = {"index.md": "README.md", "changelog.md": "CHANGELOG.md", "contributing.md": "CONTRIBUTING.md"}
LINK = re.compile(r"(?<=\]\()(?![a-z]+:|#)[^)#\s]+")


def on_files(files, config):
    for page, source in FROM_THE_TOP.items():
        files.append(File.generated(config, page, abs_src_path=str(ROOT / source)))
    return files


def on_page_markdown(markdown, page, config, files):
    pages = {ROOT / source: name for name, source in FROM_THE_TOP.items()}
    folder = Path(page.file.abs_src_path).parent

    def on_the_site(link):
        target = Path(os.path.normpath(folder / link[0]))
        if target.is_relative_to(ROOT / "docs"):
            return str(target.relative_to(ROOT / "docs"))
        if target in pages or not target.exists():  # MkDocs reports the missing one
            return pages.get(target, link[0])
        return f"{config.extra['source']}/{target.relative_to(ROOT)}"

    return LINK.sub(on_the_site, markdown)
