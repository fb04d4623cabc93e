"""The manual keeps in step with the code."""

import argparse
import re

import pytest
import yaml

from bot import manual
from bot.agent.tools.toolbox import Toolbox
from bot.cli import _COMMANDS, _parser
from bot.guard.rules import Rule
from bot.outcome import Outcome
from bot.proof.rules import TABLE
from bot.settings import Settings
from tests.support.manual import PAGES, doc
from tests.support.needs import ROOT

SETTINGS = set(Settings.descriptions())
ADVICE_IDS = ("unreached", "unnoticed", "unneeded")
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")

# The page that describes each command, and each action by its folder.
COMMAND_PAGES = {
    "fix": "settings.md",
    "demo": "settings.md",
    "prove": "prove.md",
    "reproduce": "reproduce.md",
    "backtest": "backtest.md",
    "audit": "audit.md",
    "doctor": "doctor.md",
    "init": "init.md",
}
ACTION_PAGES = {
    ".": "github.md",
    "gate": "github.md",
    "publish": "github.md",
    "sweep": "sweep.md",
    "sweep/summary": "sweep.md",
    "backtest": "backtest.md",
    "archive": "audit.md",
}
# Flags of other programs that a page shows alone.
OTHER_PROGRAMS_FLAGS = {
    "init.md": {"--offline", "--notest"},
    "CHANGELOG.md": {"--no-prefix"},
    "security.md": {"--password"},
}

every_page = pytest.mark.parametrize("page", PAGES.values(), ids=repr)


def commands_of(parser, words):
    """Yield the words and the flags of a parser and of each command under it."""
    yield words, {flag for action in parser._actions for flag in action.option_strings if flag != "-h"}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, command in action.choices.items():
                yield from commands_of(command, (*words, name))


@pytest.fixture(scope="module")
def flags():
    """The flags of each command, by its words, such as `("audit", "show")`."""
    return {
        words: found
        for name in _COMMANDS
        for words, found in commands_of(_parser([name]), ())
        if words[:1] in ((), (name,))
    }


def action(folder):
    return yaml.safe_load((ROOT / folder / "action.yml").read_text())


def settings_table():
    rows = [
        f"| `{field.alias}` | {f'`{field.default}`' if field.default else ''} | {field.description} |"
        for field in sorted(Settings.model_fields.values(), key=lambda field: field.alias)
        if field.description
    ]
    return "\n".join(["| Setting | Default | Meaning |", "|---|---|---|", *rows])


def test_the_settings_table_is_the_codes():
    table = settings_table()
    assert f"\n\n{table}\n\n" in doc("settings.md").text, f"docs/settings.md needs:\n{table}"


@pytest.mark.parametrize("id", [*Outcome, *Rule, *(rule.id for rule in TABLE), *ADVICE_IDS])
def test_every_id_has_one_entry_where_reports_link_to_it(id):
    page, _, anchor = manual.address(id).rpartition("/")[2].partition("#")
    assert doc(page).anchors.count(anchor) == 1


def test_every_tool_is_listed_with_its_arguments():
    lines = doc("models.md").text.splitlines()
    for spec in Toolbox(web=True).specs():
        (row,) = (line for line in lines if line.startswith(f"| `{spec.name}` |"))
        assert all(f"`{name}`" in row for name in spec.schema["properties"])


def test_every_flag_is_on_its_commands_page(flags):
    assert COMMAND_PAGES.keys() == _COMMANDS.keys()
    everywhere = {"--help", *(f"--{name}" for name in SETTINGS)}
    for words, found in flags.items():
        page = doc(COMMAND_PAGES[words[0]] if words else "settings.md")
        shown = set(FLAG.findall("\n".join(page.code)))
        assert found - shown - everywhere == set(), f"{page} lacks flags of glovebox {' '.join(words)}"


@every_page
def test_every_command_that_is_shown_takes_its_flags(page, flags):
    for code in page.code:
        unquoted = re.sub(r"\"[^\"]*\"|'[^']*'| #.*", "", code)
        for line in re.findall(r"(?:^|\s)glovebox ([^&|]*)", unquoted):
            named = tuple(word for word in line.split()[:2] if word.isalpha() and word.islower())
            words = named if named[:1] == ("audit",) else named[:1]
            assert words in flags, code
            assert set(FLAG.findall(line)) <= flags[words], code


@every_page
def test_every_flag_that_is_shown_alone_exists(page, flags):
    if page.path.name == "runners.md":  # its flags are the test runners'
        return
    shown = {flag for span in page.spans if span.startswith("--") for flag in FLAG.findall(span)}
    assert shown - OTHER_PROGRAMS_FLAGS.get(page.path.name, set()) <= set().union(*flags.values())


@pytest.mark.parametrize("name", sorted(set(COMMAND_PAGES.values())))
def test_a_table_of_flags_has_only_its_own_commands(name, flags):
    own = [found for words, found in flags.items() if words and COMMAND_PAGES[words[0]] == name]
    first_cells = re.findall(r"(?m)^\| (`--[^|]*)", doc(name).text)
    assert set(FLAG.findall(" ".join(first_cells))) <= set().union(*own)


def test_every_input_and_output_is_on_its_actions_page():
    shipped = [*ROOT.glob("action.yml"), *ROOT.glob("[!.]*/action.yml"), *ROOT.glob("[!.]*/*/action.yml")]
    folders = {str(path.parent.relative_to(ROOT)) for path in shipped if ROOT / "tests" not in path.parents}
    assert folders == ACTION_PAGES.keys()
    for folder, name in ACTION_PAGES.items():
        names = {*action(folder)["inputs"], *action(folder).get("outputs", ())}
        if folder == ".":
            names -= SETTINGS
        assert names - set(doc(name).spans) == set(), f"docs/{name} lacks names of {folder}/action.yml"


def inputs_used(node):
    """Yield the action's folder and the inputs of each step of Glovebox's in a YAML value."""
    if isinstance(node, dict):
        # An example may give only the `with:` of the main action's step.
        repository, _, _ = node.get("uses", "glovebox-dev/glovebox@").partition("@")
        if "with" in node and repository.startswith("glovebox-dev/glovebox"):
            yield repository.removeprefix("glovebox-dev/glovebox").lstrip("/"), node["with"]
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from inputs_used(child)


def test_every_input_that_an_example_or_a_workflow_uses_exists():
    sources = [(page, fence) for page in PAGES.values() for fence in page.fences("yaml")]
    sources += [(path.name, path.read_text()) for path in ROOT.glob("workflows/**/*.yml")]
    inputs = {folder.strip("."): action(folder)["inputs"].keys() for folder in ACTION_PAGES}
    for source, text in sources:
        value = yaml.safe_load(text)
        used = list(inputs_used(value))
        if (
            isinstance(value, dict) and not used and "repos" not in value
        ):  # bare inputs; not pre-commit's file
            used = [("", value)]
        for folder, given in used:
            assert given.keys() <= inputs[folder], f"{source}: {given.keys() - inputs[folder]}"


@every_page
def test_every_link_leads_to_a_file_and_a_heading(page):
    for link in page.links:
        name, _, anchor = link.partition("#")
        target = (page.path.parent / name).resolve() if name else page.path
        assert target.exists(), link
        assert not anchor or PAGES[target].anchors.count(anchor) == 1, link


@every_page
def test_every_source_file_that_is_named_exists(page):
    named = [span for span in page.spans if re.fullmatch(r"(bot|sandbox|bench|workflows)/[\w/.]+", span)]
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_every_page_that_the_code_names_exists():
    sources = [path for folder in ("bot", "sandbox", "glovebox") for path in ROOT.glob(f"{folder}/**/*.py")]
    sources += [ROOT / folder / "action.yml" for folder in ACTION_PAGES]
    named = {name for path in sources for name in re.findall(r"\bdocs/[a-z-]+\.md", path.read_text())}
    assert [name for name in named if ROOT / name not in PAGES] == []


def test_the_readme_lists_every_page():
    listed = PAGES[ROOT / "README.md"].links
    assert [path.name for path in ROOT.glob("docs/*.md") if f"docs/{path.name}" not in listed] == []
