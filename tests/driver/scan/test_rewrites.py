"""What `--fix` writes, what it leaves, and that both forms give the same values on real torch."""

import json
import textwrap

import pytest

from pytest_torchcompat._driver.scan import rewrites

HEAD = """\
import json, torch
torch.set_default_dtype(torch.float64)
A = torch.tensor([[4.0, 1.0, 0.5], [-2.0, 3.0, 0.25], [1.5, 0.0, 5.0]])  # no two triangles are alike
B = torch.arange(6.0).view(3, 2).cos()
X = torch.arange(48.0).view(2, 3, 4, 2).sin()
results = []
def keep(*values):
    results.append([each.flatten().tolist() + list(each.shape) if torch.is_tensor(each) else [each] for each in values])
def trained(**options):
    return torch.optim.SGD([A.clone().requires_grad_()], lr=1.0)
"""
TAIL = "\nprint(json.dumps(results))\n"


def sample_of(rewrite):
    tensors = {
        "input": "X" if "fft" in rewrite.old else "B" if rewrite.old in ("torch.solve", "torch.qr") else "A",
        "A": "A",
        "upper": "True",
    }
    names = rewrite.parameters.split()
    call = f"{rewrite.old}({', '.join(str(rewrite.when.get(name, tensors.get(name))) for name in names)})"
    if rewrite.first_result:
        return f"keep({call}[0])"
    # An eigenvector's sign is open.
    return (
        f"keep(*(each.abs() for each in {call}))"
        if "eig" in call
        else f"keep(*{call})"
        if "qr" in call
        else f"keep({call})"
    )


REMOVED = [
    *map(sample_of, rewrites.CALLS),
    "keep(torch.symeig(A).eigenvalues, torch.qr(B).R, torch.cholesky(A), torch.rfft(X, 1), torch.solve(A=A, input=B).solution)",
    "x, _ = torch.solve(torch.solve(B, A)[0], A.t()); keep(x)",
    "keep(torch.linspace(0, 1))",
    "torch._C.set_grad_enabled(False); keep(torch.is_grad_enabled()); torch.set_grad_enabled(True)",
    "keep(torch._six.inf > 1e308, isinstance(b'', torch._six.string_classes), isinstance(1, torch._six.int_classes))",
    "from torch._six import container_abcs as abcs, inf, int_classes, string_classes",
    "keep(isinstance([], abcs.Iterable), inf > 1e308, isinstance(b'', string_classes), isinstance(1, int_classes))",
    "from torch._utils import _accumulate; keep(*_accumulate([1, 2]))",
    "from torch.tensor import Tensor; keep(isinstance(A, Tensor))",
    "plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(trained(), patience=0, verbose=True)",
    "plateau.step(1), plateau.step(1), keep(plateau.optimizer.param_groups[0]['lr'])",
]
DEPRECATED = [
    "keep(*torch.meshgrid(A[0], B[0]))",
    "keep(torch.nn.functional.upsample(X, None, 2, 'bilinear', True))",
    "keep(torch.nn.init.constant(A.clone(), 2))",
    "w = A.clone().requires_grad_(); w.sum().backward(); keep(torch.nn.utils.clip_grad_norm([w], 1), w.grad)",
    "with torch.cuda.amp.autocast(enabled=False): keep(A @ B)",
    "keep(torch.cuda.amp.GradScaler(enabled=False).scale(A))",
    "from torch.utils.data.dataset import T_co; keep(T_co.__covariant__)",
]


@pytest.mark.parametrize(
    ("old", "lines"), [(("1.6", "3.7"), REMOVED), (("1.13",), DEPRECATED)], ids=["removed", "deprecated"]
)
def test_both_forms_give_the_same_values(scan, project, real_python, old, lines):
    project.write({"t.py": HEAD + "\n".join(lines) + TAIL})
    before = project.call(real_python(*old), "t.py")
    findings = scan({}, "--fix").json["findings"]
    after = project.call(real_python("latest"), "t.py")
    assert [each for each in findings if not each["fixed"]] == []
    assert (before.code, after.code) == (0, 0)
    for line, *pair in zip(
        (each for each in lines if "keep" in each),
        *(json.loads(done.out.splitlines()[-1]) for done in (before, after)),
        strict=True,
    ):
        assert pair[1] == [pytest.approx(values, abs=1e-9) for values in pair[0]], line


def test_every_rewrite_has_a_sample():
    text = "\n".join(REMOVED + DEPRECATED)
    assert [
        name
        for name in (*rewrites.NAMES, *rewrites.ADDED_KEYWORDS, *rewrites.WITH_DEVICE)
        if name not in text
    ] == []
    imports = [line for line in text.splitlines() if line.startswith("from ")]
    assert [
        name
        for name in rewrites.IMPORTS
        if not any(all(part in line for part in name.rsplit(".", 1)) for line in imports)
    ] == []


@pytest.fixture
def fixed(scan, project):
    def fixed(code, *options, **more):
        scan("import torch\n" + textwrap.dedent(code), "--fix", *options, **more)
        return (project.folder / "t.py").read_text().removeprefix("import torch\n")

    return fixed


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("e, v = torch.symeig(a, eigenvectors=True)", 'e, v = torch.linalg.eigh(a, UPLO="U")'),
        ("def f():\n    x, lu = torch.solve(b.t(), a)", "def f():\n    x = torch.linalg.solve(a, b.t())"),
        (
            "torch.solve(\n    b,  # first\n    a,  # second\n)[0]",
            "torch.linalg.solve(\n    a,  # first\n    b,  # second\n)",
        ),
        ("torch.qr(\n    a,\n    some=True,\n)", "torch.linalg.qr(\n    a,\n)"),
        (
            "torch.optim.lr_scheduler.StepLR(o, verbose=v, step_size=1)",
            "torch.optim.lr_scheduler.StepLR(o, step_size=1)",
        ),
        (
            "torch.optim.lr_scheduler.StepLR(\n    o,\n    verbose=v,  # why\n)",
            "torch.optim.lr_scheduler.StepLR(\n    o,\n    # why\n)",
        ),
        (
            "torch.ifft(a + b, 1)",
            "torch.view_as_real(torch.fft.ifft(torch.view_as_complex((a + b).clone(memory_format=torch.contiguous_format))))",
        ),
        ("if a: from torch._six import inf, int_classes", "if a: from math import inf; int_classes = int"),
    ],
)
def test_what_is_written(fixed, old, new):
    assert fixed(old) == new


@pytest.mark.parametrize(
    "code",
    [
        "torch.load(path)",
        "def f():\n    x, lu = torch.solve(b, a)\n    return lu",
        "x, lu = torch.solve(b, a)",
        "torch.solve(b, a)[1], torch.solve(b, a).LU, f(torch.solve(b, a))",
        "torch.solve(torch.randn(2, 2), torch.randn(2, 2))[0]",
        "e, v = torch.symeig(a)",
        "torch.symeig(a, True, upper=which), torch.symeig(a, options.eigenvectors)",
        "torch.qr(*given), torch.qr(a, **options), torch.qr(a, out=pair), torch.qr(a, (True))",
        "a.cholesky(), torch.eig(a), torch.lstsq(b, a)",
        "torch.optim.lr_scheduler.StepLR(o, verbose=ask())",
        "torch.cuda.amp.autocast(False)",
        "from torch._six import inf, PY3",
        "f'{torch.symeig(a, True)}'",
        "if not hasattr(torch, 'linalg'): torch.qr(a)",
        "if torch_is_old(): torch.qr(a)",
        "try: q = torch.linalg.qr(a.t())\nexcept AttributeError: q = torch.qr(a.t())",
        "torch.qr(a)  # torchcompat: ignore",
        "def f(torch, th):\n    from torch import qr\n    qr(a)",
    ],
)
def test_what_is_left_as_it_is(fixed, code):
    assert fixed(code) == code


def test_a_function_that_is_kept_for_older_releases_is_left_beside_one_that_is_fixed(fixed):
    code = "def old(a): return torch.qr(a)\nif not hasattr(torch, 'linalg'): old(a)\ntorch.{}(a)"
    assert fixed(code.format("qr")) == code.format("linalg.qr")


def test_the_new_form_must_exist_on_the_baseline_too(fixed):
    code = "torch.qr(a), torch.rfft(a, 1), torch.cuda.amp.GradScaler()"
    assert fixed(code, "--from", "1.7") == code
    assert fixed(code, "--from", "1.13") == code.replace("torch.qr", "torch.linalg.qr")
