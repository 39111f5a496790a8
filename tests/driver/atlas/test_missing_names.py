"""A missing name or keyword is explained only if releases differ in it."""

import pytest

from pytest_torchcompat._driver.atlas.log_search import search_log
from pytest_torchcompat._shared.knowledge.matching import corpus_matcher
from pytest_torchcompat._shared.knowledge.names.replacement import replacement_of
from pytest_torchcompat._shared.release import Release

KEYWORD = "got an unexpected keyword argument"


def explain(log, release=None):
    return [(match.file.id, match.detail) for match in search_log([log], corpus_matcher(), release).matches]


NEWER = {
    "module 'torch.nn' has no attribute 'Buffer'": "torch.nn.Buffer exists from torch 2.5 on",
    "module 'torch' has no attribute 'fx'": "from torch 1.13 on, but `import torch.fx` finds it from torch 1.8 on",
    "cannot import name 'InterpolationMode' from 'torchvision.transforms'": "torchvision of torch 1.8 on",
    "No module named 'torch.fx'": "torch.fx exists from torch 1.8 on",
    "No module named 'torchvision.transforms.v2'": "from the torchvision of torch 2.0 on",
    "cannot import name 'TorchDispatchMode' from 'torch.utils._python_dispatch'": "from torch 1.12 on",
    "    from torch.nn import Mish\nImportError: cannot import name 'Mish'": "from torch 1.9 on",
    "Can't get attribute '_rebuild_parameter_with_state' on <module 'torch._utils' from": "from torch 2.0 on",
    "'Tensor' object has no attribute 'tile'": "Tensor.tile exists from torch 1.8 on",
    "import onnxruntime\n'Tensor' object has no attribute 'tile'": "Tensor.tile exists from torch 1.8 on",
    "'ResNet' object has no attribute 'register_full_backward_hook'": "from torch 1.8 on",
    f"grid_sample() {KEYWORD} 'align_corners'": "the keyword align_corners of grid_sample() exists from torch 1.3 on",
    f"use_deterministic_algorithms() {KEYWORD} 'warn_only'": "from torch 1.11 on",
    f"zero_grad() {KEYWORD} 'set_to_none'": "from torch 1.7 on",
    f"    loader = DataLoader(data, persistent_workers=True)\nTypeError: __init__() {KEYWORD} 'persistent_workers'": "1.7 on",
    f"    net = models.resnet50(weights=w)\nTypeError: ResNet.__init__() {KEYWORD} 'weights'": "torchvision of torch 1.12 on",
    f"    model = FSDP(\nTypeError: __init__() {KEYWORD} 'forward_prefetch'": "from torch 1.13 on",
    "No module named 'torch._C._dynamo'; 'torch._C' is not a package": "from torch 2.0 on",
    f"__init__() {KEYWORD} 'prefetch_factor'": "of DataLoader() exists from torch 1.7 on",
    "Tried to access nonexistent attribute or method 'crow_indices' of type 'Tensor'.": "from torch 1.9 on",
    "\nobject has no attribute sparse_csr_tensor:\n  File": "from torch 1.10 on",
    f"interpolate() {KEYWORD} 'antialias'": "from torch 1.11 on",
    "argsort() received an invalid combination of arguments - got (Tensor, stable=bool), but": "from torch 1.13 on",
}
REMOVED = {
    "cannot import name 'dynamic_dim' from 'torch.export'": "from torch 2.1 to 2.4",
    "module 'torchaudio' has no attribute 'io'": "to 2.8",
    "No module named 'torchvision.models.utils'": "to 1.9",
    "module 'torch.serialization' has no attribute 'FILE_LIKE'": "to 2.6",
    "cannot import name '_update_worker_pids' from 'torch._C'": "from torch 1.0 to 1.0",
}


def test_a_name_that_went_and_came_back_is_explained_only_in_its_gap():
    log = "AttributeError: module 'torch' has no attribute 'complex32'"
    ((_, detail),) = explain(log, Release(1, 11))
    assert explain(log) == explain(log, Release(1, 11))
    assert (detail.endswith("to 1.10 and from torch 1.12 on"), explain(log, Release(1, 12))) == (True, [])


def test_a_name_that_came_late_is_not_said_to_exist_in_its_gap():
    ((_, detail),) = explain("AttributeError: module 'torch.cuda' has no attribute 'Device'")
    assert detail.endswith("from torch 1.6 to 2.7 and from torch 2.11 on")


@pytest.mark.parametrize("log", [*NEWER, *REMOVED])
def test_the_series_that_have_it_are_named(log):
    ((case, detail),) = explain(f"Error: {log}")
    assert case == ("name-newer-than-torch" if log in NEWER else "name-removed-from-torch")
    assert detail.endswith({**NEWER, **REMOVED}[log])


UNEXPLAINED = [
    "module 'torch' has no attribute 'zeros'",
    "module 'torchvision.models' has no attribute 'resnet51'",
    "No module named 'torchaudio'",
    "module 'torch.utils' has no attribute 'tensorboard'",  # it was not imported
    "module 'torch._C' has no attribute '_cuda_getAllocatorBackend'",  # a CPU build
    "partially initialized module 'torch' has no attribute 'fx' (most likely due to a circular import)",
    "cannot import name 'Mish' from 'timm.layers'",
    "tensorflow/python/framework/ops.py: 'Tensor' object has no attribute 'tile'",
    f"grid_sample() {KEYWORD} 'align_corner'",
    f"__init__() {KEYWORD} 'generator'",
    f"Trainer.__init__() {KEYWORD} 'prefetch_factor'",
    "Tried to access nonexistent attribute or method 'crow_indices' of type 'Optional[Tensor]'.",
    f"forward() {KEYWORD} 'need_weights'",
    f"    data = yaml.load(file, mmap=True)\nTypeError: load() {KEYWORD} 'mmap'",
    f"    net = Net(3, dtype=kind)\nTypeError: __init__() {KEYWORD} 'dtype'",
    f"    torch.ones(1)\nTypeError: Linear.__init__() {KEYWORD} 'device'",  # too new a Python for a torch without it
    "sum() received an invalid combination of arguments - got (out=NoneType, axis=NoneType, ), but",
]


@pytest.mark.parametrize("log", UNEXPLAINED)
def test_a_name_that_releases_do_not_differ_in_is_not_explained(log):
    assert explain(f"Error: {log}") == []


def test_a_release_that_has_the_name_rules_it_out_and_one_before_it_decides_the_case():
    log = "ImportError: cannot import name 'export_for_inference' from 'torch.export'"
    found = [[case for case, _ in explain(log, Release(2, minor))] for minor in (4, 6, 9)]
    assert found == [["name-newer-than-torch"], [], ["name-removed-from-torch"]]


def test_a_torch_that_is_no_package_is_not_blamed_on_the_release():
    log = "ModuleNotFoundError: No module named 'torch.fx'; 'torch' is not a package"
    assert explain(log) == [("torch-half-installed", "")]


def test_a_case_that_knows_the_name_goes_alone():
    assert explain("AttributeError: module 'torch' has no attribute 'gesv'") == [("removed-gesv", "")]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("torch.Set", "import it from typing"),
        ("torch.serialization.FILE_LIKE", "at torch.serialization.FileLike,"),
        ("torch.onnx.symbolic.matmul", "at torch.onnx.symbolic_opset9.matmul,"),
        ("torch.rfft", "at torch.fft.rfft,"),
        ("torch.distributed.pipeline/", "similar name torch.distributed.pipelining."),
        ("torchvision.transforms.functional_pil/", "now in torchvision.transforms._functional_pil."),
        ("torch:ReduceLROnPlateau().verbose", "without that keyword"),
    ],
)
def test_a_removed_name_gets_its_replacement(name, said):
    assert said in replacement_of(name)


@pytest.mark.parametrize(
    "name",
    [
        "torch.jit.script",
        "torchvision.models.resnet.model_urls",
        "torch.distributed.pipeline.sync.skip.portal.Context",
        "torch.onnx.symbolic_opset9._cast_Byte",
    ],
)
def test_a_namesake_is_no_replacement(name):
    assert replacement_of(name) == ""


def test_the_replacement_leads_the_fix():
    log = "ImportError: cannot import name 'CONV_STREAM' from 'torch.utils.hipify.cuda_to_hip_mappings'"
    (match,) = search_log([log], corpus_matcher()).matches
    assert match.fix.startswith("Later releases have the name at torch.utils.hipify.constants.CONV_STREAM")
