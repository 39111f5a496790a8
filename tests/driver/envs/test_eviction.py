"""The cache's size limit."""

import os
import shutil
import threading
import types

import pytest

from pytest_torchcompat._driver.envs.cache import Cache
from pytest_torchcompat._driver.envs.eviction import make_room
from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._shared.settings import Settings

from support import write_files

RELEASE_BYTES = 100_000


@pytest.fixture
def cache(tmp_path):
    """Full, with 2.2 used longest ago, then 2.1, then 2.3."""
    cache = Cache(Settings(tmp_path, cache="cache", cache_limit=3.5 * RELEASE_BYTES))
    for used, minor in enumerate((2, 1, 3)):
        folder = cache.release(Release(2, minor)).folder
        folder.mkdir(parents=True)
        (folder / "torch").write_bytes(os.urandom(RELEASE_BYTES))
        os.utime(folder, (used, used))
    return cache


def lease(cache, minor):
    return cache.release(Release(2, minor)).lease()


def left_after(cache, needed, say=print, cells_running=lambda: False):
    make_room(cache, cache.release(Release(2, 9)), needed, say, cells_running)
    return [cached.release.minor for cached in cache.cached_releases()]


def test_the_release_used_longest_ago_goes_first_and_only_when_it_must(cache):
    assert left_after(cache, 0) == [1, 2, 3]
    assert left_after(cache, RELEASE_BYTES) == [1, 3]


def test_the_packages_of_cases_count_toward_the_limit_and_are_pruned(cache, project):
    overlay = write_files(cache.overlays / "0123456789ab", {"numpy.dist-info/INSTALLER": "uv"})
    (overlay / "numpy").write_bytes(os.urandom(RELEASE_BYTES))
    assert left_after(cache, 0) == [1, 3]
    for options, left in (["--keep-days=1"], 1), ([], 0):
        project.torchcompat("env", "prune", *options, TORCHCOMPAT_CACHE=str(cache.folder))
        assert len(list(cache.overlays.iterdir())) == left


def test_a_leased_release_stays_and_is_not_waited_for(cache):
    held = lease(cache, 2)
    assert left_after(cache, 9 * RELEASE_BYTES) == [2]
    held.release()


def test_a_running_cell_is_waited_for(cache):
    held = [lease(cache, minor) for minor in (1, 2, 3)]
    cell = threading.Timer(0.3, held[0].release)
    cell.start()
    assert left_after(cache, RELEASE_BYTES, cells_running=cell.is_alive) == [2, 3]


def test_a_short_disk_evicts_below_the_limit(cache, monkeypatch):
    monkeypatch.setattr(
        shutil, "disk_usage", lambda _: types.SimpleNamespace(free=3 - len(cache.cached_releases()))
    )
    assert left_after(cache, 2) == [3]


def test_a_run_of_several_releases_stays_within_the_limit(project, index):
    for version in ("2.5.1", "2.6.0"):
        index.add_torch(version)
    project.write({"test_a.py": "def test_a(): import torch"})
    done = project.run("--torch=all", TORCHCOMPAT_TORCH_INDEX=index.url, TORCHCOMPAT_CACHE_LIMIT="1MB")
    assert (done.code, [path.name[:11] for path in project.cache.glob("releases/*")]) == (0, ["torch-2.6.0"])
