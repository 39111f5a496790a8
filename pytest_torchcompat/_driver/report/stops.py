"""What reports say of the writes and requests that the sandbox stopped."""

from __future__ import annotations

import shlex

from pytest_torchcompat._driver.report.document import Fact, Section, entry, shortened
from pytest_torchcompat._shared.wire.results import Stop

_MOST_SHOWN = 5
_HEADINGS = {"write": "Writes in {}, which could have no private copy", "upload": "Sending to {}"}
_ADVICE = {
    "write": "A relative path, or one under ~ or TMPDIR, gets a private copy. If you allow this one, "
    "every trial run changes the real files.",
    "upload": "Turn the upload off while you test, unless it only reads. If you allow it, "
    "every trial run sends it, shortened or not.",
}


def stops_section(stops: list[Stop]) -> Section:
    alike: dict[tuple[str, str], list[str]] = {}
    for stop in dict.fromkeys(stops):
        alike.setdefault((stop.kind, stop.allow), []).append(stop.what)
    entries = [
        entry(
            _HEADINGS.get(kind, "{}").format(allow),
            Fact("stopped", _some(whats), is_code=True),
            Fact("allow", f"--allow-{kind} {shlex.quote(allow)}" if allow else "", is_code=True),
            Fact("note", _ADVICE.get(kind, "")),
        )
        for (kind, allow), whats in alike.items()
    ]
    return Section("Stopped by the sandbox", shortened(entries))


def _some(whats: list[str]) -> str:
    shown = whats[:_MOST_SHOWN]
    if len(whats) > _MOST_SHOWN:
        shown.append(f"... and {len(whats) - _MOST_SHOWN} more")
    return "\n".join(shown)
