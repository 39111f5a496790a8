"""What a command that starts processes leaves in the cache for its user."""

from __future__ import annotations

import logging
import shlex
import sys
from pathlib import Path

from pytest_torchcompat import __version__
from pytest_torchcompat._driver.envs.cache import Cache
from pytest_torchcompat._driver.report.document import Report
from pytest_torchcompat._driver.system.run_log import FILE_ONLY, log_to
from pytest_torchcompat._shared.errors import UsageError
from pytest_torchcompat._shared.files import write_text
from pytest_torchcompat._shared.settings import Settings

_log = logging.getLogger(__name__)


def keep_log(settings: Settings, command: str) -> None:
    files = Cache(settings).run_files
    log_to(files.new(command, ".log"), files.limit_of_one_log)
    _log.log(FILE_ONLY, "torchcompat %s: %s", __version__, shlex.join(sys.argv[1:]))
    _log.debug("%s", settings)


def keep_page(settings: Settings, command: str, report: Report) -> Path | None:
    """None where the cache cannot be written."""
    from pytest_torchcompat._driver.report import html

    page = Cache(settings).run_files.new(command, ".html")
    try:
        write_text(page, html.render(report))
    except UsageError as error:
        _log.debug("no page: %s", error)
        return None
    return page
