import sys

import pytest

from pytest_torchcompat._shared.errors import UsageError
from pytest_torchcompat._shared.knowledge.catalogue import load_case, load_catalogue
from pytest_torchcompat._shared.knowledge.validation import faults_of

GOOD = '''"""Title

Why.
"""
CASE = Case(sources=["https://example.org"], fix="Do.", right=1, expect={"<2": works(), ">=2": differs(0)})
def idiom():
    return 0  # <- here
def fix():
    return 1
'''


def test_every_case_keeps_the_rules_and_is_read_without_torch():
    catalogue = load_catalogue()
    assert {file.id: faults_of(file) for file in catalogue if faults_of(file)} == {}
    assert (
        len({file.id for file in catalogue}) == len({file.title for file in catalogue}) == len(catalogue) > 0
    )
    assert "torch" not in sys.modules


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ('["https://example.org"]', "[]", "sources must list"),
        ('"Do."', '""', "fix must say"),
        ("def fix", "def mend", r"fix\(\) is missing"),
        ("  # <- here", "", "no statement is marked"),
        ("\n\nWhy.", "", "needs a title"),
        ('"<2"', '"<1.9"', r"no range covers 1\.9\.0"),
        ('"<2"', '"<=2.0"', r"several ranges cover 2\.0\.0"),
        ("differs(0)", "differs(1)", "differs by the right value"),
        ("differs(0)", "works()", "fails on no release"),
        ("differs(0)", 'raises("OSError", ".*")', "matches any message"),
        ("right=1", 'right=1, reported=["a("]', "not a regular expression"),
        ("right=1", 'right=1, needs=["linux|mac"]', "not among the traits"),
        ("right=1", 'right=1, expect_on={"linux cpu": {"*": works()}}', "not among the traits"),
        ("right=1", 'right=1, expect_on={"cuda": {"<2": works()}}', "no range covers"),
        ("right=1", 'right=1, expect_on={"macos": {"<2": works(), "*": works()}}', "several ranges"),
        ("right=1", "right=torch.ones(1)", "NameError"),
    ],
)
def test_a_case_that_breaks_a_rule_is_refused(tmp_path, old, new, fault):
    path = tmp_path / "some_case.py"
    path.write_text(GOOD)
    assert load_case(path).id == "some-case"
    path.write_text(GOOD.replace(old, new))
    with pytest.raises(UsageError, match=fault):
        load_case(path)
