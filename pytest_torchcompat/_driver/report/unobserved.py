"""Says where the corpus ran on a build or a platform that its declarations were never held to."""

from __future__ import annotations

from pytest_torchcompat._driver.report.document import Entry, Fact, entry
from pytest_torchcompat._shared.knowledge.observations import ATLAS_SYSTEM, file_name_for, observed_series
from pytest_torchcompat._shared.release import release_order
from pytest_torchcompat._shared.systems import has, system_in_words
from pytest_torchcompat._shared.wire.results import Cell

_ONLY_WHEELS = (
    "Only official wheels are recorded. You can still contribute what differs, "
    "in a case's `expect_on` or `needs`: see docs/corpus.md."
)


def unobserved_entries(cells: list[Cell]) -> list[Entry]:
    observed = observed_series()
    groups: dict[tuple[str, str], list[Cell]] = {}
    for cell in cells:
        series = release_order(cell.torch)[1].series
        if cell.system and (cell.system, cell.device, series) not in observed:
            groups.setdefault((cell.system, cell.device), []).append(cell)
    return [_entry(system, device, group) for (system, device), group in groups.items()]


def _entry(system: str, device: str, cells: list[Cell]) -> Entry:
    releases = list(dict.fromkeys(cell.torch for cell in cells))
    covered = f"torch {', '.join(releases)} on {device}"
    heading = f"No observation covers {covered} for this system: {system_in_words(system)}."
    has_failed = any(test.failed for cell in cells for test in cell.tests)
    doubt = Fact("", "A case that fails here may only lack a declaration for it." if has_failed else "")
    if not has(system, "wheel"):
        return entry(heading, doubt, Fact("", _ONLY_WHEELS))
    options = [f"--torch {release}" for release in releases]
    if device != "cpu":
        options.append(f"--device {device}")
    if system != ATLAS_SYSTEM:
        options.append(f"--record cases/{file_name_for(system)}")
    return entry(
        heading,
        doubt,
        Fact(
            "", "To contribute one, run this in a clone, and send the file that it writes in a pull request:"
        ),
        Fact("", f"nox -s observe -- {' '.join(options)}", is_code=True),
    )
