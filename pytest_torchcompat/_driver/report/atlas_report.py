"""The report on the observations that the corpus ships with."""

from __future__ import annotations

from pytest_torchcompat._driver.report.run_report import RunReport
from pytest_torchcompat._driver.run.item_names import ItemNames
from pytest_torchcompat._shared.knowledge.observations import Observations
from pytest_torchcompat._shared.wire.results import Cell


class AtlasReport(RunReport):
    def __init__(
        self, cells: list[Cell], names: ItemNames, observations: Observations, is_verbose: bool
    ) -> None:
        super().__init__(cells, names, is_verbose)
        self.observations = observations

    def page_rules(self) -> dict[str, object]:
        from pytest_torchcompat._driver.report.page_rules import page_rules

        return page_rules(self.observations)
