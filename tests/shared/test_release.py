import csv

import pytest

from pytest_torchcompat._shared.device import Device, parse_devices
from pytest_torchcompat._shared.errors import UsageError
from pytest_torchcompat._shared.release import Release, ReleaseRange

from support import REPOSITORY

with (REPOSITORY / "tests/data/version-strings.tsv").open() as file:
    SPELLINGS = list(csv.reader(file, delimiter="\t"))[1:]


@pytest.mark.parametrize(("spelling", "release"), SPELLINGS)
def test_every_public_spelling_counts_as_its_release(spelling, release):
    if release == "none":
        with pytest.raises(UsageError, match=f"'{spelling}' is not a torch release"):
            Release.parse(spelling)
    else:
        assert str(Release.parse(spelling)) == release


@pytest.mark.parametrize(
    ("specifier", "inside", "outside"),
    [
        ("==2.5", "2.5.0 2.5.1", "2.4.1 2.6.0"),
        ("==2.5.*", "2.5.1", "2.6.0"),
        ("==2.5.0", "2.5.0a0+e000cf0ad9.nv24.10 2.5.0.post100", "2.5.1"),
        ("<=2.5", "2.5.1 1.13.1", "2.6.0"),
        (">2.5", "2.6.0 2.10.0", "2.5.1"),
        (">2.5.0", "2.5.1", "2.5.0"),
        ("!=2.5", "2.6.0", "2.5.1"),
        (" >= 2.1 , <2.6", "2.1.0a0+41361538.nv23.06 2.5.1", "2.0.1 2.6.0.dev20250101 2.10.0"),
        ("~=2.1", "2.1.0 2.16.0", "2.0.1 3.0.0"),
        ("~=2.1.1", "2.1.2", "2.1.0 2.2.0"),
        (">=2.1.0rc1", "2.1.0", "2.0.1"),
        ("<2", "1.13.1", "2.0.0"),
    ],
)
def test_a_range_compares_release_numbers_alone(specifier, inside, outside):
    releases = ReleaseRange.parse(specifier)
    assert [
        text for text in f"{inside} {outside}".split() if Release.parse(text) in releases
    ] == inside.split()


@pytest.mark.parametrize(
    ("specifier", "cause"),
    [
        ("2.6", "such as '==2.6'"),
        ("=>2.6", "write comparisons"),
        (">=2.x", "write comparisons"),
        (">=2.1,", "write comparisons"),
        ("", "write comparisons"),
        (">=2.6,<2.1", "no release can satisfy"),
        (">2.5,<2.6", "no release can satisfy"),
        (2.6, "is a string"),
    ],
)
def test_a_bad_specifier_names_its_fault(specifier, cause):
    with pytest.raises(UsageError, match=cause):
        ReleaseRange.parse(specifier)


def test_device_lists_are_read_as_people_type_them():
    assert parse_devices(["CPU, cuda:1", "cpu"]) == [Device("cpu"), Device("cuda", 1)]


@pytest.mark.parametrize("name", ["gpu", "cuda:", "cuda:x", "cpu:1", "", None])
def test_an_unknown_device_is_refused(name):
    with pytest.raises(UsageError, match="unknown device"):
        Device.parse(name)
