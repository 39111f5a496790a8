"""Private and further indexes, on loopback. Each environment is built for real, around a stand-in for torch."""

import os
import sys

import pytest

from pytest_torchcompat._driver.envs.interpreter import installed_versions
from pytest_torchcompat._driver.envs.logins import with_login_of
from pytest_torchcompat._driver.envs.project import ProjectRecipe
from pytest_torchcompat._driver.envs.provider import Provider
from pytest_torchcompat._shared.device import CPU
from pytest_torchcompat._shared.errors import TorchcompatError
from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._shared.settings import Settings

from support import Index, write_files, write_wheel

PASSWORD = "pr1vate-Passw0rd"
LOGIN = {"UV_INDEX_OUR_CORP_USERNAME": "user", "UV_INDEX_OUR_CORP_PASSWORD": PASSWORD}


def fill(index, **versions):
    for name, version in versions.items():
        write_wheel(index.folder, name, version, {f"{name}/__init__.py": ""})
    return index


def with_basics(index):
    index.add_torch("2.6.0")
    write_wheel(index.folder, "numpy", "2", {})
    return fill(index, pytest="8", pytest_xdist="3", setuptools="80")


@pytest.fixture
def private(tmp_path):
    served = Index(tmp_path / "private", login=f"user:{PASSWORD}")
    yield served
    served.close()


@pytest.fixture
def install(project, index, monkeypatch, tmp_path):
    """Gives the versions in the project's environment. `index` plays the public index."""
    with_basics(index)
    for name in [name for name in os.environ if "INDEX" in name]:
        monkeypatch.delenv(name)
    base = {"PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": index.url, "UV_CREDENTIALS_DIR": str(tmp_path)}

    def install(files, torch_index="default", **variables):
        for name, value in {**base, **variables}.items():
            monkeypatch.setenv(name, value)
        python = f"3.{sys.version_info.minor}"
        settings = Settings(
            project.write(files).folder, cache=str(project.cache), torch_index=torch_index, python=python
        )
        interpreter = Provider(settings, print).provide(Release(2, 6), CPU, ProjectRecipe(settings))
        interpreter.close()
        stored = [path for path in project.cache.rglob("*") if path.is_file() and not path.is_symlink()]
        assert [path for path in stored if PASSWORD.encode() in path.read_bytes()] == []
        return {**installed_versions(interpreter.path), "torch": interpreter.build}

    return install


def uv_index(url, *lines, table="tool.uv.index"):
    return "\n".join([f"[[{table}]]", 'name = "our-corp"', f'url = "{url}"', *lines, ""])


def test_a_named_index_gets_the_password_of_its_name(install, private):
    files = {"pyproject.toml": uv_index(fill(private, lib="1").url), "requirements.txt": "lib"}
    with pytest.raises(TorchcompatError, match="401"):
        install(files)
    assert install(files, **LOGIN)["lib"] == "1"


@pytest.mark.parametrize(
    "declaration",
    [
        uv_index("{url}", "explicit = true") + '[tool.uv.sources]\nlib = {{ index = "our-corp" }}',
        uv_index("{url}", 'priority = "explicit"', table="tool.poetry.source")
        + '[tool.poetry]\npackage-mode = false\n[tool.poetry.group.other.dependencies]\nlib = {{ version = "*", source = "our-corp" }}',
    ],
    ids=["uv", "poetry"],
)
def test_an_explicit_index_serves_its_own_packages_and_no_others(install, index, private, declaration):
    fill(index, lib="9", other="2"), fill(private, lib="1", other="1")
    found = install(
        {"pyproject.toml": declaration.format(url=private.url), "requirements.txt": "lib\nother"}, **LOGIN
    )
    assert (found["lib"], found["other"]) == ("1", "2")


@pytest.mark.parametrize("place", ["pyproject.toml", "uv.toml", "the user's uv.toml", "variable"])
def test_a_private_default_index_is_the_only_one_asked(install, index, private, tmp_path, place):
    url, files, variables = with_basics(private).url, {}, {}
    if place == "variable":
        variables["UV_DEFAULT_INDEX"] = f"our-corp={url}"
    elif place == "the user's uv.toml":
        write_files(tmp_path, {"config/uv/uv.toml": uv_index(url, "default = true", table="index")})
        variables["XDG_CONFIG_HOME"] = str(tmp_path / "config")
    else:
        files[place] = uv_index(
            url, "default = true", table="index" if place == "uv.toml" else "tool.uv.index"
        )
    assert (install(files, **LOGIN, **variables)["torch"], index.requests) == ("2.6.0", [])


@pytest.mark.parametrize("keeper", ["keyring", "netrc"])
def test_a_password_may_be_kept_elsewhere(install, private, tmp_path, keeper):
    write_files(
        tmp_path,
        {
            "bin/keyring": f"#!/bin/sh\necho {PASSWORD}",
            "netrc": f"machine 127.0.0.1 login user password {PASSWORD}",
        },
    )
    (tmp_path / "bin/keyring").chmod(0o755)
    url = with_basics(private).url
    variables = {
        "keyring": {"UV_DEFAULT_INDEX": url.replace("//", "//user@"), "UV_KEYRING_PROVIDER": "subprocess"},
        "netrc": {"UV_DEFAULT_INDEX": url, "NETRC": str(tmp_path / "netrc")},
    }[keeper]
    assert (
        install({}, PATH=f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}", **variables)["torch"]
        == "2.6.0"
    )


def test_a_password_may_be_in_uvs_own_store(install, private, project, tmp_path):
    url = with_basics(private).url
    login = ["auth", "login", url, "--username", "user", "--password", PASSWORD]
    assert project.call(sys.executable, "-m", "uv", *login, UV_CREDENTIALS_DIR=str(tmp_path)).code == 0
    assert install({}, UV_DEFAULT_INDEX=url.replace("//", "//user@"))["torch"] == "2.6.0"


def test_torchs_own_index_may_be_private_and_have_its_own_triton(install, private):
    private.add_torch("2.6.0+xpu", requires=["pytorch-triton-xpu==3.2"])
    fill(private, pytorch_triton_xpu="3.2", setuptools="1")
    found = install({}, torch_index=private.url.replace("//", f"//user:{PASSWORD}@"))
    assert (found["torch"], found["pytorch-triton-xpu"], found["setuptools"]) == ("2.6.0+xpu", "3.2", "80")


def test_a_link_to_another_server_gets_no_password():
    home = "https://user:pw@host/simple"
    assert with_login_of(home, "https://host/a.whl#sha256=0") == "https://user:pw@host/a.whl#sha256=0"
    for other in ("https://other/a.whl", "http://host/a.whl", "https://host:8080/a.whl"):
        assert with_login_of(home, other) == other


@pytest.fixture
def extra(tmp_path, index):
    """Has an old copy of a public package, a package of its own, and builds of torch for another device."""
    served = fill(Index(tmp_path / "extra"), lib="1", ours="1", torchvision="0.21.0+other")
    served.add_torch("2.6.0+other")
    fill(index, lib="2", torchvision="0.21.0")
    yield served
    served.close()


@pytest.mark.parametrize("place", ["file", "variable"])
def test_pips_extra_indexes_are_pooled_but_supply_no_torch(install, extra, project, place):
    option = f"--extra-index-url {extra.url}\n" * (place == "file")
    variables = {"PIP_EXTRA_INDEX_URL": extra.url} if place == "variable" else {}
    found = install({"requirements.txt": f"{option}lib>=2\nours\ntorchvision"}, **variables)
    assert (found["lib"], found["ours"], found["torch"]) == ("2", "1", "2.6.0")
    assert [path.name for path in project.cache.glob("releases/*/env-*/lib/*/*/torchvision-*")] == [
        "torchvision-0.21.0.dist-info"
    ]


@pytest.mark.parametrize(
    "files", [{"pyproject.toml": uv_index("{url}")}, {"requirements.txt": "-i {url}\nlib"}]
)
def test_pooling_never_lets_a_public_package_pose_as_a_private_one(install, index, tmp_path, files):
    private = fill(Index(tmp_path / "ours"), lib="1")
    fill(index, lib="9")
    files = {
        "requirements.txt": "lib",
        **{name: text.format(url=private.url) for name, text in files.items()},
    }
    assert install(files, PIP_EXTRA_INDEX_URL=index.url)["lib"] == "1"
    private.close()


def test_an_extra_index_that_is_gone_is_passed_over_as_pip_does(install, extra, capsys):
    extra.close()
    assert install({"requirements.txt": "lib"}, PIP_EXTRA_INDEX_URL=extra.url)["lib"] == "2"
    assert "cannot reach pip's extra index" in capsys.readouterr().out


def test_torch_may_be_on_the_extra_index_of_a_private_one(install, index, tmp_path):
    ours = fill(Index(tmp_path / "ours"), lib="1")
    found = install({"requirements.txt": "lib"}, PIP_INDEX_URL=ours.url, PIP_EXTRA_INDEX_URL=index.url)
    assert (found["lib"], found["torch"]) == ("1", "2.6.0")
    ours.close()


PIPFILE = """
[[source]]
name = "pypi"
url = "https://pypi.org/simple"
[[source]]
name = "ours"
url = "{url}"
[packages]
top = "*"
[docs]
lib = {{ version = "*", index = "ours" }}
unused = {{ version = "*", index = "ours" }}
"""
UV = uv_index("{url}", "explicit = true") + '[tool.uv.sources]\nlib = {{ index = "our-corp" }}\n'
POETRY = "[tool.poetry]\npackage-mode = false\n"
BOUND = {
    "Pipfile": {"Pipfile": PIPFILE},
    "uv": {"pyproject.toml": UV},
    "uv, overridden": {"pyproject.toml": '[tool.uv]\noverride-dependencies = ["lib>=1"]\n' + UV},
    "PDM": {
        "pyproject.toml": uv_index(
            "{url}", 'include_packages = ["lib"]', 'exclude_packages = ["*"]', table="tool.pdm.source"
        )
    },
    "uv.lock": {"uv.lock": '[[package]]\nname = "lib"\nversion = "1"\nsource = {{ registry = "{url}" }}'},
    "poetry.lock": {
        "poetry.lock": '[[package]]\nname = "lib"\nsource = {{ type = "legacy", url = "{url}" }}'
    },
    "pylock.toml": {"pylock.toml": '[[packages]]\nname = "lib"\nindex = "{url}"'},
    "Pipfile.lock": {
        "Pipfile.lock": '{{"_meta": {{"sources": [{{"name": "a", "url": "{url}"}}]}}, "default": {{"lib": {{"index": "a"}}}}}}'
    },
}


@pytest.fixture
def ours(tmp_path, index):
    """It and the package index both have `lib` and `other`. Only the latter has `top`, which needs both."""
    served = fill(Index(tmp_path / "ours"), lib="1", other="1")
    write_wheel(fill(index, lib="9", other="9").folder, "top", "1", {}, requires=["lib>=1", "other"])
    yield served
    served.close()


def asked_of(index):
    return {path.split("/")[1] for path in index.requests}


def naming(index, files):
    return {name: text.format(url=index.url) for name, text in files.items()}


@pytest.mark.parametrize("tool", BOUND)
def test_a_bound_dependency_of_a_dependency_is_asked_of_its_index_alone(install, index, ours, tool):
    found = install({"requirements.txt": "top", **naming(ours, BOUND[tool])})
    assert (found["lib"], found["other"], "unused" in found) == ("1", "9", False)
    assert (asked_of(ours), "lib" in asked_of(index)) == ({"lib"}, False)


@pytest.mark.parametrize(
    "files",
    [
        {"Pipfile": PIPFILE + 'top = {{ index = "ours" }}'},
        {"Pipfile": '[[source]]\nname = "ours"\nurl = "{url}"\n[packages]\ntop = "*"'},
        {"requirements.txt": "-i {url}\ntop"},
        {"requirements.txt": "top", "pyproject.toml": POETRY + uv_index("{url}", table="tool.poetry.source")},
        {"requirements.txt": "top", "pyproject.toml": '[[tool.pdm.source]]\nname = "pypi"\nurl = "{url}"'},
        {
            "requirements.txt": "top",
            "pyproject.toml": uv_index("{url}", 'include_packages = ["t*"]', table="tool.pdm.source"),
        },
    ],
)
def test_what_its_only_index_lacks_is_not_taken_from_the_package_index(install, index, ours, files):
    with pytest.raises(TorchcompatError, match="top was not found"):
        install(naming(ours, files))
    assert "top" not in asked_of(index)


def test_pypi_beside_a_private_index_is_the_package_index(install, ours):
    found = install({"requirements.txt": f"-i {ours.url}\n--extra-index-url https://pypi.org/simple\ntop"})
    assert (found["top"], found["lib"]) == ("1", "1")


def test_a_package_that_is_bound_to_pypi_is_not_asked_of_an_earlier_index(install, ours):
    declared = uv_index(ours.url) + '[[tool.uv.index]]\nname = "pypi"\nurl = "https://pypi.org/simple"\n'
    files = {
        "pyproject.toml": declared + '[tool.uv.sources]\nlib = { index = "pypi" }',
        "requirements.txt": "top",
    }
    found = install(files)
    assert (found["lib"], found["other"], "lib" in asked_of(ours)) == ("9", "1", False)


def test_a_supplemental_source_is_asked_only_for_what_the_package_index_lacks(install, ours):
    source = uv_index(fill(ours, rare="1").url, 'priority = "supplemental"', table="tool.poetry.source")
    found = install({"pyproject.toml": POETRY + source, "requirements.txt": "top\nrare"})
    assert (found["lib"], found["rare"], asked_of(ours)) == ("9", "1", {"rare"})
