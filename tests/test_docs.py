"""The manual keeps in step with the code."""

import re

from bot.agent.tools.toolbox import Toolbox
from bot.settings import Settings
from tests.support.needs import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
SETTINGS_PAGE = (ROOT / "docs" / "settings.md").read_text()


def settings_table():
    rows = [
        f"| `{field.alias}` | {f'`{field.default}`' if field.default else ''} | {field.description} |"
        for field in sorted(Settings.model_fields.values(), key=lambda field: field.alias)
    ]
    return "\n".join(["| Setting | Default | Meaning |", "|---|---|---|", *rows])


def test_the_settings_table_is_the_codes():
    assert f"\n\n{settings_table()}\n\n" in SETTINGS_PAGE, f"docs/settings.md needs:\n{settings_table()}"


def test_every_tool_is_listed_with_its_arguments():
    for spec in Toolbox(web=True).specs():
        (row,) = (line for line in SETTINGS_PAGE.splitlines() if line.startswith(f"| `{spec.name}` |"))
        assert all(f"`{name}`" in row for name in spec.schema["properties"])


def test_every_link_and_every_named_source_file_exists():
    for page in PAGES:
        text = page.read_text()
        linked = [page.parent / link for link in re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", text)]
        named = [ROOT / name for name in re.findall(r"`((?:bot|sandbox|bench|workflows)/[\w/.]+)`", text)]
        assert not [path for path in (*linked, *named) if not path.exists()], page.name


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert not [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme]


def test_the_readme_shows_the_shipped_workflow():
    assert (ROOT / "workflows" / "agent.yml").read_text() in (ROOT / "README.md").read_text()
