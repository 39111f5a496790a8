import site
import sys

import pytest

from support import REPOSITORY, Index, Project, write_wheel

RELEASES = ("1.11.0", "1.12.1", "1.13.1", "2.5.1", "2.6.0", "2.9.1", "2.16.0")
OTHER_PACKAGES = {
    "pytest_xdist": "3",
    "numpy": "1.26",
    "setuptools": "69",
    "einops": "1",
    "pytorch_ranger": "0.1.1",
}


@pytest.fixture(scope="session")
def stand_in_releases(tmp_path_factory):
    """The variables that make every environment a quick one, built from a loopback index alone."""
    folder = tmp_path_factory.mktemp("releases")
    index = Index(folder / "index")
    for version in RELEASES:
        index.add_torch(version)
    # This interpreter's pytest, which has its bytecode already.
    write_wheel(index.folder, "pytest", pytest.__version__, {"outer.pth": "\n".join(site.getsitepackages())})
    for name, version in OTHER_PACKAGES.items():
        write_wheel(index.folder, name, version, {})
    yield {
        "UV_DEFAULT_INDEX": index.url,
        "TORCHCOMPAT_TORCH_INDEX": index.url,
        "TORCHCOMPAT_CACHE": str(folder / "cache"),
        "TORCHCOMPAT_PYTHON": f"3.{sys.version_info.minor}",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    index.close()


@pytest.fixture(scope="session")
def nox_sessions():
    done = Project(REPOSITORY).call(sys.executable, "-m", "nox", "--list")
    return {line.split()[1] for line in done.out.splitlines() if line.startswith(("* ", "- "))}
