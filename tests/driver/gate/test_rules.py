"""The rules for outcomes, on a scripted runner. What pytest itself does is in test_excuses.py."""

import stat

import pytest

from scripted import PASSED, breaking, failed, passing

IT = "test_it.py::test_it"
OLD = failed("KeyError", "'of old'", 7)
REMOVED = failed("AttributeError", "module 'torch' has no attribute 'symeig'", 3)


def suite(outcome):
    return {"test_fine": passing, "test_it": outcome}


def change_of(done):
    return next(test for test in done.json["tests"] if test["id"] == IT)


def left_out(done):
    return [each["text"] for each in done.json["checks"][0]["left_out"]]


def test_a_real_old_failure_is_excused_and_shown(scripted):
    done = scripted(suite(lambda turn: OLD))
    assert (done.code, "test_it.py:7: KeyError: 'of old'" in done.text) == (0, True)
    assert "errors 1 of 2 tests 1 test failing on both sides" in done.text
    assert done.out.splitlines()[-1] == "PASS: torch 2.5.0 to 2.6.0 breaks no test"


def test_an_old_failure_does_not_excuse_a_name_that_torch_has_lost(scripted):
    done = scripted(suite(lambda turn: REMOVED if turn.is_new else OLD))
    assert (done.code, [cause["location"] for cause in done.json["causes"]]) == (1, ["test_it.py:3"])


def test_an_old_failure_that_meets_a_regressions_error_is_not_counted_with_it(scripted):
    tests = {**suite(lambda turn: REMOVED if turn.is_new else OLD), "test_new": breaking(REMOVED)}
    done = scripted(tests, "--accept", "known")
    assert (done.code, [cause["tests"] for cause in done.json["causes"]]) == (1, [["test_it.py::test_new"]])
    assert scripted(tests).code == 0


def test_it_blocks_by_itself_if_that_regression_proves_flaky(scripted):
    once = {"test_once": lambda turn: REMOVED if turn.is_new and not turn.number else PASSED}
    done = scripted(suite(lambda turn: REMOVED if turn.is_new else OLD) | once)
    assert (done.code, [cause["tests"] for cause in done.json["causes"]]) == (1, [[IT]])


def test_a_name_that_both_releases_lack_is_an_old_failure(scripted):
    assert scripted(suite(lambda turn: REMOVED)).code == 0


def test_a_failure_that_plain_pytest_does_not_have_excuses_nothing(scripted):
    done = scripted(suite(lambda turn: PASSED if turn.plan.is_plain and not turn.is_new else OLD))
    assert (done.code, change_of(done)["change"]) == (1, "regressed")
    assert "--seed off" in done.json["causes"][0]["reproduce"]


def test_another_error_on_the_baseline_is_no_sign_of_flakiness(scripted):
    exists = failed("FileExistsError", "made", 9)
    done = scripted(suite(lambda turn: REMOVED if turn.is_new else exists if turn.number else PASSED))
    assert (done.code, change_of(done)["change"]) == (1, "regressed")


def test_a_test_that_cannot_be_repeated_gives_no_verdict(scripted):
    done = scripted(suite(lambda turn: OLD if turn.is_new or turn.number else PASSED))
    assert (done.code, "every rerun failed on both sides" in done.text) == (3, True)


def test_a_failure_that_never_comes_again_is_shown(scripted):
    done = scripted(suite(lambda turn: REMOVED if turn.is_new and not turn.number else PASSED))
    assert (done.code, left_out(done)) == (0, ["1 test that failed once on the target and never again"])


def test_a_timeout_on_the_baseline_excuses_nothing(scripted):
    done = scripted(suite(lambda turn: OLD if turn.is_new else PASSED._replace(outcome="timeout")))
    assert (done.code, "raise --timeout" in done.text) == (3, True)


def test_the_verdict_says_that_torch_did_not_change(scripted):
    done = scripted(suite(passing), old="2.6")
    assert (done.code, "torch did not change" in done.out.splitlines()[-1]) == (0, True)


def test_the_gate_keeps_the_mode_of_its_json(scripted, project):
    project.results.touch(0o600)
    assert (scripted(suite(passing)).code, stat.S_IMODE(project.results.stat().st_mode)) == (0, 0o600)


def test_an_accepted_regression_is_neither_rerun_nor_bisected(scripted, project):
    project.write({"torchcompat-accepted.toml": "[[accept]]\nreason = 'r'\ntests = '*'"})
    done = scripted(suite(breaking()), "--bisect", old="2.3")
    assert (done.code, done.json["causes"][0]["first_bad"]) == (0, None)
    assert {key: count for key, count in scripted.ran.items() if key[0] == IT} == {(IT, 3): 1, (IT, 6): 1}


@pytest.mark.parametrize(("accuracy", "is_noted"), [("0.89", False), ("0.888", False), ("0.01", True)])
def test_an_accepted_failure_is_shown_when_its_numbers_change(scripted, accuracy, is_noted):
    def at(value):
        return suite(
            breaking(failed("AssertionError", f"assert {value} > 0.9")._replace(code="assert a > 0.9"))
        )

    assert scripted(at("0.89"), "--accept", "known").code == 1
    done = scripted(at(accuracy))
    assert (done.code, "has changed since it was accepted" in done.text) == (0, is_noted)
    assert not is_noted or ("0.89" in done.text and "0.01" in done.text)


def test_bisection_dates_each_cause_with_only_its_tests(scripted):
    scripted.unbuildable = (6,)
    tests = {"test_bystander": passing, "test_early": breaking(OLD, 4), "test_late": breaking(REMOVED, 7)}
    done = scripted(tests, "--bisect", old="2.3", new="2.8")
    found = [(c["tests"], c["last_good"], c["first_bad"], c["undecided"]) for c in done.json["causes"]]
    assert found == [
        (["test_it.py::test_early"], "2.3.0", "2.4.0", []),
        (["test_it.py::test_late"], "2.5.0", "2.7.0", ["2.6.0"]),
    ]
    assert (done.code, {minor for test, minor in scripted.ran if "bystander" in test}) == (1, {3, 8})


def test_last_failed_runs_only_what_blocked_and_its_fix_gives_no_pass(scripted):
    assert scripted(suite(breaking())).code == 1
    still = scripted(suite(breaking()), "--last-failed")
    assert (still.code, "by 1 cause; partial: ran only what blocked last time" in still.text) == (1, True)

    mended = scripted({"test_fine": breaking(), "test_it": passing}, "--last-failed")
    assert (mended.code, mended.json["verdict"], mended.json["is_partial"]) == (3, "inconclusive", True)
    assert "so run the whole gate" in mended.text and "PASS" not in mended.text
    assert {test for test, _ in scripted.ran} == {IT}

    assert scripted(suite(passing)).code == 0
    assert scripted(suite(passing), "--last-failed").code == 2
