"""A case's patterns match its idiom, and not its fix."""

import pytest

from pytest_torchcompat._driver.scan.file_scan import Collector
from pytest_torchcompat._driver.scan.judging import Judge
from pytest_torchcompat._driver.scan.reader import Reader, Reading
from pytest_torchcompat._driver.scan.sources import Source
from pytest_torchcompat._driver.scan.values import Scope
from pytest_torchcompat._shared.knowledge.case import expected
from pytest_torchcompat._shared.knowledge.catalogue import load_catalogue
from pytest_torchcompat._shared.knowledge.marked_lines import marked_lines
from pytest_torchcompat._shared.knowledge.names.table import Names
from pytest_torchcompat._shared.release import Release

NAMES = Names.read()
FILES = [file for file in load_catalogue() if file.case.written_as or file.case.may_be_written_as]


class Matches(Judge):
    def use(self, use):
        if use.context.reach:
            self.found += [
                (each, use.node.lineno, use.context.owners) for each in self.patterns.matching(use)
            ]
        return super().use(use)


def last_name(pattern):
    return pattern.partition("(")[0].rpartition(".")[2].rstrip("_")


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.id)
def test_a_case(file):
    releases = sorted(map(Release.parse, NAMES.listed))
    failing = [
        each for each in releases if expected(file.case.expect, each).kind not in ("works", "unavailable")
    ]
    judge = Matches(NAMES, failing[-1])
    judge.found = []
    reader = Reader(Reading(judge.table, judge.release, Judge(NAMES, judge.release)), judge, Scope(file.path))
    reader.read_module(Source.read(file.path))
    reader.read_functions()
    own = [
        (pattern.text, line, owners) for pattern, line, owners in judge.found if pattern.file.id == file.id
    ]
    in_idiom = {
        text for text, line, owners in own if line in marked_lines(file.path) and owners[:1] != ("fix",)
    }
    assert set(file.case.written_as) <= in_idiom
    # The method of the same name may stand beside the function, as it is never certain.
    assert set(map(last_name, file.case.may_be_written_as)) <= set(map(last_name, in_idiom))
    spots = Collector(Source.read(file.path), "case.py", judge, None).collect(reader.reading).spots
    assert [
        spot.finding for spot in spots if spot.finding.case == file.id and spot.owners[:1] == ("fix",)
    ] == []
