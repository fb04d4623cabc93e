import pytest

from bot.init.ci.expressions import FILES, Partial, fill, holds, obstacle
from bot.init.ci.matrix import by_preference, legs

SCOPE = {
    "matrix": {"python-version": "3.10", "os": "Ubuntu", "cross": False, "job": {"n": "2"}},
    "env": {"TOKEN": "${{ secrets.TOKEN }}"},
    "github": Partial(event_name="pull_request"),
}


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("matrix.python-version", "3.10"),
        ("MATRIX['python-version']", "3.10"),
        ("matrix.missing.deeper", ""),
        ("matrix.missing || 'it''s }}'", "it's }}"),
        ("matrix.cross && 'cross' || 'cargo'", "cargo"),
        ("matrix.os == 'ubuntu'", "true"),
        ("!matrix.cross == true", "true"),
        ("matrix.missing == ''", "true"),
        ("matrix.job.n < 10", "true"),
        ("format('py{0}{{}}', matrix.python-version)", "py3.10{}"),
        ("contains(fromJSON('[\"3.10\"]'), matrix.python-version)", "true"),
        ("startsWith(matrix.os, 'ub') && !endsWith(matrix.os, 'x')", "true"),
        ("join(fromJSON('[1, 2]'), '+')", "1+2"),
        ("matrix.cross && secrets.TOKEN || ''", ""),
    ],
)
def test_an_expression_has_the_value_that_github_gives_it(expression, value):
    assert fill(f"<${{{{{expression}}}}}>", SCOPE) == f"<{value}>"


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("secrets.TOKEN", "uses a secret"),
        ("toJSON(SECRETS)", "uses a secret"),
        ("env.TOKEN", "uses a secret"),
        ("format('${{{{ {0}.A }}}}', 'secrets')", "uses a secret"),
        ("format('{0}', env.TOKEN)", "known only in CI"),
        ("github['token']", "`github.token`"),
        ("github.event.issue.title", "`github.event`"),
        ("needs.build.outputs.x", "known only in CI"),
        ("steps.gone.outputs.x", "known only in CI"),
        ("__import__('os')", "known only in CI"),
        ("1 +", "known only in CI"),
    ],
)
def test_what_is_unknown_or_secret_cannot_be_carried(expression, reason):
    assert reason in obstacle(fill(f"${{{{ {expression} }}}}", SCOPE), ["kept"])


def test_what_means_the_same_in_our_job_is_carried():
    assert obstacle(fill("${{github.workspace}} ${{ steps.kept.outputs.x }}", SCOPE), ["kept"]) is None


def test_a_condition_is_true_false_or_unknown():
    conditions = (None, "${{ always() }}", "matrix.cross", False, "github.ref == 'main'")
    assert [holds(each, SCOPE) for each in conditions] == [True, True, False, False, None]


def test_a_matrix_is_expanded_with_its_exclusions_and_additions():
    matrix = {
        "a": ["1", "2"],
        "b": ["x", "y"],
        "exclude": [{"a": "2", "b": "y"}],
        "include": [{"a": "1", "c": "more"}, {"a": "3"}],
    }
    assert legs(matrix) == [
        {"a": "1", "b": "x", "c": "more"},
        {"a": "1", "b": "y", "c": "more"},
        {"a": "2", "b": "x"},
        {"a": "3"},
    ]


@pytest.mark.parametrize(
    ("values", "chosen"),
    [
        (["pypy3.11", "3.9", "3.10", "3.11", "3.14t", "3.15-dev"], "3.10"),
        (["nightly", "1.70.0", "beta", "stable"], "stable"),
        (["aarch64-unknown-linux-gnu", "x86_64-unknown-linux-musl", "x86_64-linux-gnu"], "x86_64-linux-gnu"),
        (["gcc", "clang"], "gcc"),
    ],
)
def test_the_ordinary_leg_comes_first(values, chosen):
    assert by_preference(legs({"v": values}))[0] == {"v": chosen}


def test_the_middle_version_is_that_of_the_legs_that_are_as_ordinary():
    measured = [{"python": version, "tox": "coverage"} for version in ("3.9", "3.10", "3.11")]
    assert by_preference([*measured, {"python": "3.12", "tox": "test"}])[1] == measured[1]


def test_a_folder_has_a_hash_if_it_has_a_file():
    assert holds("hashFiles('tests') != '' && hashFiles('docs') == ''", {FILES: {"tests/a.py"}})
    assert holds("hashFiles('**/*.py') != ''", {FILES: {"tests/a.py"}}) is None
