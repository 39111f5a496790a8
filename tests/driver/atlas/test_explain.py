import io
import json
import re
import textwrap
import tracemalloc

import pytest

from pytest_torchcompat._driver.atlas.log_reader import LIMIT, read_pieces
from pytest_torchcompat._driver.atlas.log_search import search_log
from pytest_torchcompat._shared.knowledge.matching import corpus_matcher
from pytest_torchcompat._shared.knowledge.observations import read_observations
from pytest_torchcompat._shared.release import Release

from in_process import torchcompat
from support import COMMAND

CASE = "plateau-verbose"
LOG = """\
Traceback (most recent call last):
  File "/home/me/train.py", line 12, in <module>
    scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, verbose=True)
TypeError: ReduceLROnPlateau.__init__() got an unexpected keyword argument 'verbose'
"""
WARNING = "train.py:3: FutureWarning: `torch.cuda.amp.autocast(args...)` is deprecated. Please use `torch.amp.autocast('cuda', args...)` instead.\n"
NARROW = [line[at : at + 23] for line in LOG.splitlines() for at in range(0, len(line), 23)]


def explain(log, release=None):
    data = log if isinstance(log, bytes) else log.encode()
    found = search_log(read_pieces(io.BytesIO(data), "log"), corpus_matcher(), release)
    return [match.file.id for match in found.matches]


def first_answer(log):
    return next(iter(explain(log)), None)


def prefixed(prefix, suffix=""):
    return "".join(f"{prefix}{line}{suffix}\n" for line in NARROW)


FORMS = {
    "one line": " ".join(LOG.split()),
    "wrapped mid-word": prefixed(""),
    "CI timestamps": prefixed("2025-05-01T10:20:30.1234567Z "),
    "rank": prefixed("[rank7]: "),
    "logger": prefixed("2025-05-01 10:20:30,123 - trainer - ERROR - "),
    "vLLM": prefixed("(VllmWorker rank=0 pid=12) ERROR 05-01 10:20:30 [core.py:390] "),
    "compose": prefixed("api-1  | "),
    "pytest": prefixed("E       "),
    "colours": LOG.replace("keyword", "\x1b[1mkey\x1b[0;31mword"),
    "notebook": "TypeError       Traceback (most recent call last)\n<ipython-input-3> in <cell line: 1>()\n----> 1 ReduceLROnPlateau(o, verbose=True)\n\n"
    + LOG.splitlines()[-1],
    "rich": "╭──── Traceback ────╮\n" + prefixed("│ ", " │") + "╰────╯",
    "Markdown": textwrap.indent(LOG, "> ")
    .replace("__init__", "**init**")
    .replace("TypeError", "**TypeError**"),
    "curly quotes": LOG.replace("'verbose'", "\u2018verbose\u2019"),
    "HTML": LOG.replace("'", "&#39;"),
    "JSON": repr(LOG.replace("'", "\\'")),
    "JSON with escapes": json.dumps(prefixed("│ ").replace("\n", "\r\n\t")).replace("'", "\\u0027"),
    "notebook's JSON": json.dumps(prefixed("").splitlines(keepends=True), indent=1),
    "Docker's JSON": prefixed('{"log":"', '\\n","stream":"stderr","time":"2025-05-01T10:20:30Z"}'),
    "syslog": prefixed("May  1 10:20:30 box python3[12]: "),
    "glog": prefixed("E0501 10:20:30.123000 1234 torch/api.py:869] "),
    "MPI": prefixed("[1,0]<stderr>:"),
    "hosts": prefixed("10.0.0.7: "),
    "rich's margin": prefixed("      ", "     trainer.py:148"),
    "full width": LOG.translate({ord(sign): ord(sign) + 0xFEE0 for sign in ":().'"}),
    "progress bar": " 12%|█▏   | 3/25 [00:01<00:09]\r" + LOG,
    "no class": LOG.splitlines()[-1].partition(": ")[2],
    "torchrun": LOG
    + "frame #0: c10::Error::Error() + 0x57\ntorch.distributed.elastic.multiprocessing.errors.ChildFailedError:\n",
    "CRLF and a mark": ("\ufeff" + LOG.replace("\n", "\r\n")),
    "UTF-16": LOG.encode("utf-16"),
    "UTF-16 with no mark": LOG.encode("utf-16-le"),
    "Latin-1": ("é" + LOG).encode("latin-1"),
    "after a known warning": WARNING + LOG,
}


@pytest.mark.parametrize("form", FORMS)
def test_a_log_is_read_as_people_paste_it(form):
    assert explain(FORMS[form])[:1] == [CASE]


UNKNOWN = [
    "RuntimeError: mat1 and mat2 shapes cannot be multiplied (4x3 and 5x2)",
    "RuntimeError: The size of tensor a (3) must match the size of tensor b (4) at non-singleton dimension 1",
    "RuntimeError: shape '[2, 5]' is invalid for input of size 12",
    "RuntimeError: Error(s) in loading state_dict for Net: size mismatch for fc.weight: copying a param with shape",
    "IndexError: index 5 is out of bounds for dimension 0 with size 3",
    "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 20.00 MiB",
    "AttributeError: module 'torch' has no attribute 'tesnor'",
    "AttributeError: module 'torch' has no attribute 'compiel'",
    "AttributeError: module 'torch.nn' has no attribute 'Conv2D'",
    "AttributeError: 'NoneType' object has no attribute 'data'",
    "AttributeError: 'list' object has no attribute 'next'",
    "ModuleNotFoundError: No module named 'torch'",
    "RuntimeError: element 0 of tensors does not require grad and does not have a grad_fn",
    "RuntimeError: grad can be implicitly created only for scalar outputs",
    "RuntimeError: Trying to backward through the graph a second time",
    "TypeError: iteration over a 0-d tensor",
    "TypeError: KMeans.__init__() got an unexpected keyword argument 'verbose'",
    "ValueError: num_samples should be a positive integer value, but got num_samples=0",
    "ImportError: cv2.so: undefined symbol: _ZN2cv3MatC1Ev",
    "_pickle.UnpicklingError: Weights only load failed. In PyTorch 2.6, we changed the default value of the `weights_only` argument in `torch.load` from `False` to `True`. WeightsUnpickler error: Unsupported operand 10",
    '    def f():\n        raise RuntimeError("Can\'t detach views in-place")\n>       g()\nE       KeyError: 3',
]


@pytest.mark.parametrize("log", UNKNOWN)
def test_other_faults_match_nothing_even_after_a_known_warning(log):
    assert explain(log) == explain(WARNING + log) == []


@pytest.mark.parametrize(
    ("log", "case"),
    [
        ("TypeError: fft_rfft() got an unexpected keyword argument 'onesided'", "removed-rfft"),
        ("output with device cuda:2 doesn't match the desired device cpu", "tensor-made-without-device"),
        (
            "If you are running on a CPU-only machine, please use torch.load with map_location=",
            "load-cuda-checkpoint",
        ),
        (
            "input types 'tensor<1x77xf32>' and 'tensor<1xf16>' are not broadcast compatible",
            "half-weights-float-batch",
        ),
        (
            "_C.so: undefined symbol: _ZN8pybind116detail11type_casterIN2at6TensorEvE4load",
            "extension-built-for-other-torch",
        ),
        (
            "A module that was compiled using NumPy 1.x cannot be run in\nNumPy 2.0.0\nFailed to initialize NumPy",
            "numpy-2-on-old-torch",
        ),
    ],
)
def test_a_wording_that_only_reports_show_finds_its_case(log, case):
    assert explain(log)[:1] == [case]


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (
            "in validation_step: element 0 of tensors does not require grad and does not have a grad_fn",
            "detach()",
        ),
        ("loss[mask].backward(): grad can be implicitly created only for scalar outputs", "several elements"),
        ("in rnn.py: Trying to backward through the graph a second time", "Two losses"),
        ("One of the differentiated Tensors appears to not have been used in the graph", "a slice"),
    ],
)
def test_a_message_with_other_common_causes_says_so(project, message, cause):
    assert cause in torchcompat(project.write({"log": f"RuntimeError: {message}"}), "explain", "log").text


def test_a_last_resort_says_that_it_is_one_and_claims_no_releases(project):
    project.write({"log": "RuntimeError: cuDNN error: CUDNN_STATUS_EXECUTION_FAILED"})
    done = torchcompat(project, "explain", "log", "--json", project.results)
    assert done.text.startswith("The kind of failure, but not its cause")
    assert ("releases" in done.text, done.json["matches"][0]["last_resort"]) == (False, True)


def test_a_warning_alone_is_explained():
    assert explain(WARNING) == ["cuda-amp-autocast"]


def test_the_release_rules_a_case_out():
    assert (explain(LOG, Release(2, 8)), explain(LOG, Release(2, 0))) == ([CASE], [])


@pytest.mark.parametrize(
    ("line", "release"),
    [
        ("PyTorch version: 2.6.0+cu124", Release(2, 6)),
        ("YOLOv5 Python-3.9 torch-1.12.1+cu113 CUDA:0", Release(1, 12, 1)),
        ("torch          2.10.0\ntorchvision    0.25.0\npytorch-lightning 2.5.1", Release(2, 10)),
        ("will be removed in PyTorch 2.9.0", None),
        ("torch==2.1.0\ntorch==2.2.0", None),
    ],
)
def test_the_logs_own_release_is_read(line, release):
    assert search_log([line], corpus_matcher()).release == release


def test_every_observed_message_finds_its_case():
    matcher, lost = corpus_matcher(), set()
    for case, row in read_observations().seen.items():
        file = matcher.files[case]
        declared = [each.pattern for each in file.case.expectations() if each.kind in ("raises", "warns")]
        for seen in set(row.values()):
            if seen.kind in ("raises", "warns") and any(re.search(each, seen.detail) for each in declared):
                found = matcher.match("", seen.detail, file.path.read_text(), None)
                ids = explain(seen.detail) if file.case.last_resort else [match.file.id for match in found]
                if case not in ids:
                    lost.add(case)
    assert lost == set()


@pytest.mark.parametrize("filler", ["step 1234 loss 0.5678 lr 1e-3\n", "x"])
def test_a_long_log_is_streamed_and_a_match_across_two_pieces_is_found(filler):
    start = (filler * (5 * 2**20))[: 5 * 2**20 - len(LOG) + 20]
    stream = io.BytesIO((start + LOG + start).encode())
    corpus_matcher()
    tracemalloc.start()
    found = search_log(read_pieces(stream, "log"), corpus_matcher())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ([match.file.id for match in found.matches], peak < 30e6) == ([CASE], True)


def test_the_command_names_the_releases_fix_and_sources_without_torch(project):
    done = project.write({"log": LOG}).call(
        "bash", "-c", '"$@" < log', "-", *COMMAND, "explain", "--json", project.results
    )
    match = done.json["matches"][0]
    assert (done.code, match["case"]) == (0, CASE)
    assert all(text in done.text for text in [match["fix"], match["sources"][0], "2.7 to"])
    done = torchcompat(project.write({"log": UNKNOWN[0]}), "explain", "log", "--json", project.results)
    assert (done.code, done.json["matches"], done.text) == (1, [], "no known idiom")


def test_binary_oversized_and_absent_input_are_refused(project):
    (project.folder / "binary").write_bytes(bytes(range(256)) * 100)
    with (project.folder / "huge").open("wb") as file:
        file.truncate(LIMIT + 1)
    for name, said in {
        "binary": "is binary",
        "huge": "over the limit of 256 MB",
        "absent": "cannot read",
    }.items():
        done = torchcompat(project, "explain", name)
        assert (done.code, said in done.text) == (2, True)


def test_a_plain_pytest_run_gives_a_hint_that_a_setting_turns_off(plain_pytest):
    suite = {"test_it.py": "import torch\ndef test_known(): torch.ones(2).sum()[0]\ndef test_other(): 1 / 0"}
    hint = "test_it.py::test_known looks like index-zero-dim-tensor"
    assert hint in plain_pytest(suite).text
    assert "looks like" not in plain_pytest({"pyproject.toml": "[tool.torchcompat]\nhints = false"}).text


def test_a_plain_dicts_error_is_torchs_only_alone_or_with_a_modules_code():
    error = "AttributeError: 'dict' object has no attribute 'move_to_end'"
    logs = [error, f"    self._modules.move_to_end(key)\n{error}", f"    cache.move_to_end(key)\n{error}"]
    assert list(map(explain, logs)) == [["modules-move-to-end"], ["modules-move-to-end"], []]
