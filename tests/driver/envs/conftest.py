import shutil
import sys

import pytest

from pytest_torchcompat._driver.envs.project import ProjectRecipe
from pytest_torchcompat._driver.envs.provider import Provider
from pytest_torchcompat._shared.device import CPU
from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._shared.settings import Settings

from support import Index, write_wheel


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    """Stand-ins for torch and its neighbours. pytest and the build backends are the real ones."""
    index = Index(tmp_path_factory.mktemp("packages"))

    def add(name, version, *requires, tag="py3-none-any"):
        files = {f"{name}/__init__.py": f"__version__ = {version!r}\n"}
        write_wheel(index.folder, name, version, files, tag, requires)

    add("torch", "2.2.0")
    add("torch", "2.6.0", "stand-in-sympy==2")
    add("torchvision", "0.17.0", "torch==2.2.0")
    add("torchvision", "0.21.0", "torch==2.6.0")
    add("torchvision", "0.21.1", "torch==2.6.1")
    add("torchvision", "0.22.0", "torch==2.7.0")
    for version in ("1.19.0", "1.26.0", "2.1.0"):
        add("numpy", version, tag="cp36-cp36m-any" if version == "1.19.0" else "py3-none-any")
    for version in ("1", "2", "3"):
        add("stand_in_sympy", version)
        add("stand_in_plain", version)
    add("stand_in_capped", "1")
    add("stand_in_capped", "2", "torch<2.3", "torchvision==0.17.0")
    add("stand_in_rigid", "1", "stand-in-sympy<2")
    add("stand_in_modern", "1", "torch>=2")
    add("stand_in_modern", "2", "torch>=2.6")
    add("stand_in_numeric", "1", "numpy>=2")
    yield index
    index.close()


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    """One for all tests, so that pytest is downloaded once for each release."""
    folder = tmp_path_factory.mktemp("cache") / "a cåche"
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def build(project, packages, shared_cache, monkeypatch):
    """Gives the interpreter of the project's environment."""
    monkeypatch.setenv("UV_INDEX", packages.url)
    python = f"3.{sys.version_info.minor}"

    def build(files=(), torch="2.6.0", versions=None, **options):
        options = {"torch_index": packages.url, "python": python, "cache": str(shared_cache), **options}
        settings = Settings(project.write(dict(files)).folder, **options)
        provider = Provider(settings, print)
        interpreter = provider.provide(Release.parse(torch), CPU, ProjectRecipe(settings), None, versions)
        interpreter.close()
        return interpreter

    return build
