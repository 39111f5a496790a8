"""This interpreter has the plugin installed, and no torch."""

import sys

import pytest
from uv import find_uv_bin

from support import stand_in_torch

PYTEST = (sys.executable, "-m", "pytest", "--strict-markers", "-rs")


def test_a_suite_with_no_marks_loads_neither_torch_nor_the_rest_of_the_plugin(project, tmp_path):
    project.write(
        {
            "test_plain.py": """
                import sys
                def test_modules():
                    ours = sorted(name for name in sys.modules if "torch" in name)
                    host = ["", ".pytest_host", ".pytest_host.hooks", ".pytest_host.state"]
                    inner = [*(f"._tested{name}" for name in host), ".plugin"]
                    assert ours == [f"pytest_torchcompat{name}" for name in ["", *inner]]
            """
        }
    )
    done = project.call(*PYTEST, PYTHONPATH=str(stand_in_torch(tmp_path / "site", "2.6.0")))
    assert (done.code, "1 passed" in done.out) == (0, True)


def test_without_torch_marks_skip_and_say_why(project):
    project.write(
        {
            "test_marks.py": """
                import pytest
                @pytest.mark.torch_version(">=2.1")
                def test_version(): assert False
                @pytest.mark.torch_device("cuda")
                def test_device(): assert False
                def test_fixture(compat_device): assert False
                def test_plain(): pass
            """
        }
    )
    done = project.call(*PYTEST)
    assert "1 passed, 3 skipped" in done.out
    assert "needs torch >=2.1; torch is not installed" in done.out
    assert "needs cuda; torch is not installed" in done.out


@pytest.mark.parametrize(
    ("version", "extra", "cause"),
    [("parrots", "", "'parrots' is not a torch release"), ("2.6.0", "import libcudart", "libcudart")],
)
def test_a_torch_that_is_there_but_unusable_is_an_error(project, tmp_path, version, extra, cause):
    project.write({"test_a.py": "import pytest\n@pytest.mark.torch_version('>=2')\ndef test_a(): pass"})
    done = project.call(*PYTEST, PYTHONPATH=str(stand_in_torch(tmp_path / "site", version, extra)))
    assert (done.code, "1 error" in done.out, cause in done.out) == (1, True, True)


def test_it_runs_beside_pytest_torch_and_a_projects_own_device_option(
    project, newest_pytest, plugin_folder, tmp_path
):
    site = tmp_path / "site"
    install = (find_uv_bin(), "pip", "install", "--python", sys.executable, "--no-deps", "--no-cache")
    assert project.call(*install, "--target", site, "pytest-torch").code == 0
    done = newest_pytest(
        {
            "conftest.py": """
                import pytest
                def pytest_addoption(parser): parser.addoption("--device")
                @pytest.fixture
                def device(request): return request.config.getoption("--device")
            """,
            "test_all.py": """
                import pytest
                @pytest.mark.torch_device("cpu")
                def test_all(device, torch_device, compat_device):
                    assert (device, str(torch_device), str(compat_device)) == ("theirs", "cpu", "cpu")
            """,
        },
        "--device=theirs",
        "--torch-device=cpu",
        PYTHONPATH=f"{plugin_folder}:{site}",
    )
    assert (done.code, list(done.outcomes.values())) == (0, ["passed"])
