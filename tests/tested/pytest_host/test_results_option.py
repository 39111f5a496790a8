import pytest


def test_every_outcome_is_recorded_with_the_projects_own_line(plain_pytest):
    done = plain_pytest(
        {
            "net.py": "import torch\ndef forward():\n    return torch.nn.Linear(2, 2)(torch.ones(3))\n",
            "test_outcomes.py": """
                import pytest, net
                @pytest.fixture
                def bad_teardown():
                    yield
                    raise OSError("teardown")
                def test_passed(): pass
                def test_failed(): net.forward()
                def test_error(bad_teardown): pass
                def test_skipped(): pytest.skip("why")
                @pytest.mark.xfail
                def test_xfailed(): assert False
                @pytest.mark.xfail
                def test_xpassed(): pass
            """,
        }
    )
    assert done.outcomes == {
        f"test_{name}": name for name in ["passed", "failed", "error", "skipped", "xfailed", "xpassed"]
    }
    assert (done.tests["test_failed"]["error"], done.tests["test_failed"]["location"]) == (
        "RuntimeError",
        "net.py:3",
    )
    assert done.cell["complete"]
    assert done.cell["build"].startswith(done.cell["torch"])


@pytest.mark.parametrize(
    "files",
    [
        {"test_a.py": "import os\ndef test_a(): pass\ndef test_b(): os.abort()"},
        {"test_a.py": "def test_a(): pass\ndef test_b(): raise KeyboardInterrupt"},
        {"test_a.py": "import pytest\ndef test_a(): pass\ndef test_b(): pytest.exit('bye', returncode=0)"},
        {"conftest.py": "import absent"},
        {"test_b.py": "import absent"},
    ],
    ids=["crash", "interrupt", "exit-0", "conftest", "collection"],
)
def test_a_run_that_is_cut_short_does_not_leave_an_earlier_green_file(oldest_pytest, project, files):
    assert oldest_pytest({"test_a.py": "def test_a(): pass"}).cell["complete"]
    assert not oldest_pytest(files).cell["complete"]
    assert project.torchcompat("report", project.results).code in (1, 3)
