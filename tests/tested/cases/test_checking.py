"""A case passes when torch does what it declares, and on nothing else."""

from support import REPOSITORY

TEMPLATE = '''"""Title

Why.
"""
import ctypes, warnings
import torch
from pytest_torchcompat.corpus import *
CASE = Case(sources=["https://example.org"], fix="Do.", right=1, expect={{"*": {expect}}}, {more})
def idiom(device):
    {before}
    return {idiom}  # <- here
def fix(device):
    return {fix}
def false_fix(device):
    return 1
'''
INDEX_ERROR = 'raises("IndexError", "invalid index of a 0-dim tensor")'
SOFTMAX = "torch.nn.Softmax()(torch.ones(1)).item()"
SOFTMAX_WARNING = 'warns("UserWarning", "Implicit dimension")'
# torch gives this warning once in a process.
ONCE = "torch.meshgrid(torch.ones(1), torch.ones(1))[0].item()"


def case(expect, idiom, before="pass", fix="1", more=""):
    return TEMPLATE.format(expect=expect, idiom=idiom, before=before, fix=fix, more=more)


CASES = {
    "raises": (case(INDEX_ERROR, "torch.tensor(1)[0]"), "passed", "raises"),
    "unexpected_success": (case(INDEX_ERROR, "1"), "failed", "works"),
    "other_message": (case(INDEX_ERROR, "torch.ones(1)[5]"), "failed", "raises"),
    "other_class": (case('raises("LookupError", "0-dim")', "torch.tensor(1)[0]"), "failed", "raises"),
    "set_up_error": (case(INDEX_ERROR, "1", before="torch.tensor(1)[0]"), "failed", None),
    "differs": (case("differs(2)", "torch.tensor(2)"), "passed", "differs"),
    "differs_otherwise": (case("differs(2)", "torch.tensor(3)"), "failed", "differs"),
    "not_silent": (case("differs(2)", f"2 * {SOFTMAX}"), "failed", "differs"),
    "warns": (case(SOFTMAX_WARNING, SOFTMAX), "passed", "warns"),
    "set_up_warning": (case(SOFTMAX_WARNING, "1", before=SOFTMAX), "failed", "works"),
    "once_a": (case('warns("UserWarning", "meshgrid")', ONCE), "passed", "warns"),
    "once_b": (case('warns("UserWarning", "meshgrid")', ONCE), "passed", "warns"),
    "crashes": (case('crashes("SIGSEGV")', "ctypes.string_at(0)"), "passed", "crashes"),
    "crashes_unexpectedly": (case("differs(2)", "ctypes.string_at(0)"), "failed", "crashes"),
    "fix_is_wrong": (case("differs(2)", "2", fix="3"), "failed", "differs"),
    "fix_still_warns": (case(SOFTMAX_WARNING, SOFTMAX, fix=SOFTMAX), "failed", "warns"),
    "false_fix_works": (
        case("differs(2)", "2", more='false_fixes={"false_fix": {"*": differs(0)}}'),
        "failed",
        "differs",
    ),
    "fresh": (case("differs(2)", "2", more="fresh_process=True"), "passed", "differs"),
    "no_compiler": (case("differs(2)", "2", more="needs_compiler=True"), "skipped", None),
}


def test_cases_are_held_to_their_declarations(oldest_pytest):
    files = {f"cases/topic/{name}.py": text for name, (text, _, _) in CASES.items()}
    files["cases/conftest.py"] = (REPOSITORY / "cases/conftest.py").read_text()
    done = oldest_pytest(files, "cases", CXX="no-such-compiler")
    found = {
        test["case"].replace("-", "_"): (test["outcome"], test.get("observed")) for test in done.cell["tests"]
    }
    assert found == {name: (outcome, observed) for name, (_, outcome, observed) in CASES.items()}


def test_pytest_runs_the_corpus_in_a_checkout_with_nothing_installed(project, real_python):
    files = ["autograd/detach_view_in_place.py", "extensions/extension_built_for_other_torch.py"]
    command = [real_python("1.12", "3.7"), "-m", "pytest", *(REPOSITORY / "cases" / file for file in files)]
    done = project.call(*command, "-m", "not torch_slow", "-p", "no:cacheprovider")
    assert (done.code, "1 passed, 1 deselected" in done.out) == (0, True)


def test_an_extension_built_on_1_11_gives_the_reported_error_on_1_12(project, real_python):
    targets = ["--torch", real_python("1.11"), "--torch", real_python("1.12", "3.7")]
    done = project.run("--corpus", *targets, "--", "cases/extensions/extension_built_for_other_torch.py")
    observed = {
        (test["built_on"], cell["torch"]): test["observed"]
        for cell in done.json["cells"]
        for test in cell["tests"]
    }
    assert observed == {
        ("1.11.0", "1.11.0"): "works",
        ("1.12.1", "1.12.1"): "works",
        ("1.11.0", "1.12.1"): "raises",
        ("1.12.1", "1.11.0"): "raises",
    }
    assert (done.code, "Tensors of type TensorImpl do not have sizes" in done.text) == (0, True)


def test_cases_share_a_library_only_if_its_source_and_its_variables_are_the_same(oldest_pytest, tmp_path):
    compiler = tmp_path / "compiler"
    compiler.write_text(f'#!/bin/sh\necho >> "{tmp_path}/calls"\nexec c++ -DVALUE=${{VALUE:-2}} "$@"\n')
    compiler.chmod(0o755)

    def building(value, source="VALUE", variable=""):
        code = f'extern "C" int value() {{ return {source}; }}'
        before = f"import os, pathlib; os.environ['VALUE'] = '{variable}'; library = pathlib.Path('a.so').absolute(); extension.build({code!r}, library)"
        return case(f"differs({value})", "ctypes.PyDLL(str(library)).value()", before)

    cases = {"a": building(2), "b": building(2), "c": building(3, "3"), "d": building(4, variable="4")}
    files = {f"cases/topic/{name}.py": text for name, text in cases.items()}
    files["cases/conftest.py"] = (REPOSITORY / "cases/conftest.py").read_text()
    done = oldest_pytest(files, "cases", CXX=str(compiler))
    assert (set(done.outcomes.values()), (tmp_path / "calls").read_text()) == ({"passed"}, "\n" * 3)
