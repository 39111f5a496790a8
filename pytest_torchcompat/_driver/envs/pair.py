"""Gives two releases environments that differ in as little as they can, and builds them at once.

The older release leads, since it allows fewer versions of everything else. As soon as uv has resolved the
leader, and before anything is downloaded, the follower starts on another thread with those versions as its
preferences. If the leader had to change them after all, the follower is built once more.
"""

from __future__ import annotations

import contextlib
from collections.abc import Generator
from concurrent.futures import Future, ThreadPoolExecutor

from pytest_torchcompat._driver.envs.build_request import Versions
from pytest_torchcompat._driver.envs.interpreter import Interpreter
from pytest_torchcompat._driver.envs.provider import Provider
from pytest_torchcompat._driver.envs.recipe import Recipe
from pytest_torchcompat._shared.device import Device
from pytest_torchcompat._shared.release import Release


def provide_alike(
    provider: Provider,
    sides: list[tuple[Release, Device]],
    recipe: Recipe,
    like: Interpreter | None = None,
) -> Generator[Interpreter, None, None]:
    """Yields an interpreter for each side. The older side must come first.

    With `like`, which is the other side's interpreter, there is only one to give.
    """
    python = provider.align(sides, recipe, like)
    if like or len(sides) == 1:
        release, device = sides[0]
        yield provider.provide(release, device, recipe, python, recipe.preferences(like) if like else {})
        return
    leader, follower = sides
    head_start: list[Future[Interpreter]] = []
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(1) as pool:

        def start_follower(versions: Versions) -> None:
            if leader[0] != follower[0] and not head_start:
                head_start.append(pool.submit(provider.provide, *follower, recipe, python, versions))
                stack.callback(_close, head_start[0])

        first = provider.provide(*leader, recipe, python, on_resolved=start_follower)
        versions = recipe.preferences(first)
        yield first
        for started in head_start:
            started.result()
        # This finds what was just built, unless the leader had to change its versions after all.
        yield provider.provide(*follower, recipe, python, versions)


def _close(started: Future[Interpreter]) -> None:
    if not started.exception():
        started.result().close()
