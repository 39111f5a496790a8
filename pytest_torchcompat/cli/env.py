"""`torchcompat env`"""

from __future__ import annotations

import argparse
import shutil
import sys
import time
from pathlib import Path

from pytest_torchcompat.environments.cache import Cache, Shelf, gigabytes, size_on_disk
from pytest_torchcompat.environments.processes import stopping_on_signals
from pytest_torchcompat.environments.provider import Provider
from pytest_torchcompat.environments.recipe import Recipe
from pytest_torchcompat.environments.targets import Target
from pytest_torchcompat.model.errors import ExitCode, TorchcompatError, UsageError
from pytest_torchcompat.model.text import plural, printable
from pytest_torchcompat.settings import Settings, load_settings

_DAY = 86400


def main(options: argparse.Namespace) -> ExitCode:
    settings = load_settings(Path.cwd(), vars(options))
    cache = Cache(settings)
    try:
        if options.action == "list":
            _list(cache)
        elif options.action == "create":
            _create(settings, _managed(options.target))
        elif options.action == "remove":
            _remove(settings, cache, _managed(options.target))
        else:
            _prune(cache, options.keep_days)
    except OSError as error:
        raise TorchcompatError(f"cannot use the cache {cache.folder}: {error}") from None
    return ExitCode.OK


def _managed(text: str) -> Target:
    target = Target.parse(text)
    if target.releases is None:
        raise UsageError(
            f"{text} is an existing interpreter, which the cache does not manage: name a release"
        )
    return target


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def _list(cache: Cache) -> None:
    total = sum(map(size_on_disk, cache.own_overlays()))
    if total:
        print(f"packages for cases  {gigabytes(total)}")
    for shelf in cache.shelves():
        size = shelf.size()
        total += size
        used = time.strftime("%Y-%m-%d", time.localtime(shelf.last_used))
        print(f"torch {shelf.release}  {gigabytes(size)}  last used {used}")
        ready = shelf.ready_environments()
        for record in ready:
            print(f"  {record.get('build')} on Python {record.get('python')}, for {record.get('for')}")
        if not ready:
            print("  incomplete")
    print(f"{plural(len(cache.shelves()), 'release')}, {gigabytes(total)}, in {cache.folder}")


def _create(settings: Settings, target: Target) -> None:
    provider = Provider(settings, _say)
    with stopping_on_signals():
        for device in settings.devices:
            for release in target.resolve(provider.releases, device):
                interpreter = provider.provide(release, device, Recipe())
                interpreter.close()
                print(interpreter.path)


def _remove(settings: Settings, cache: Cache, target: Target) -> None:
    assert target.releases
    shelves = [shelf for shelf in cache.shelves() if shelf.release in target.releases]
    if target.text == "latest":
        latest = target.resolve(Provider(settings, _say).releases, settings.devices[0])
        shelves = [shelf for shelf in shelves if shelf.release in latest]
    if not shelves:
        _say(f"torch {target.text} is not in the cache")
    busy = [str(shelf.release) for shelf in shelves if not _delete(shelf)]
    if busy:
        raise TorchcompatError(f"torch {', '.join(busy)} is in use: try again when that run has ended")


def _prune(cache: Cache, keep_days: float) -> None:
    for shelf in cache.shelves():
        is_kept = shelf.ready_environments() and time.time() - shelf.last_used < keep_days * _DAY
        if not is_kept and not _delete(shelf):
            print(f"kept torch {shelf.release}: it is in use")
    if not any(shelf.is_leased() for shelf in cache.shelves()):
        for folder in cache.own_overlays():
            if time.time() - folder.stat().st_mtime >= keep_days * _DAY:
                shutil.rmtree(folder)


def _delete(shelf: Shelf) -> bool:
    size = shelf.size()
    removed = shelf.remove()
    if removed:
        print(f"removed torch {shelf.release}, freeing {gigabytes(size)}")
    return removed
