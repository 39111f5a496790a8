"""What `--fix` writes, and what it leaves."""

import textwrap

import pytest

SOLVE = "(lambda input, A: torch.linalg.solve(A, input.expand([1] * (A.dim() - input.dim()) + [-1] * input.dim())))"


@pytest.fixture
def fixed(scan, project):
    def fixed(code, *options, **more):
        scan("import torch\n" + textwrap.dedent(code), "--fix", *options, **more)
        return (project.folder / "t.py").read_text().removeprefix("import torch\n")

    return fixed


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("e, _ = torch.symeig(a, eigenvectors=True)", 'e, _ = torch.linalg.eigh(a, UPLO="U")'),
        (
            "torch.solve(b, a).solution",
            "torch.linalg.solve(a, b.expand([1] * (a.dim() - b.dim()) + [-1] * b.dim()))",
        ),
        ("def f():\n    x, lu = torch.solve(b.t(), a)", f"def f():\n    x = {SOLVE}(b.t(), a)"),
        ("torch.solve(self.b, a)[0]", f"{SOLVE}(self.b, a)"),
        (
            "torch.solve(\n    b,  # first\n    a,  # second\n)[0]",
            f"{SOLVE}(\n    b,  # first\n    a,  # second\n)",
        ),
        ("torch.solve(b,\n    a)[0]  # second", f"{SOLVE}(b,\n    a)  # second"),
        ("torch.qr(\n    a,  # tall\n)", "torch.linalg.qr(\n    a,  # tall\n)"),
        (
            "with torch.cuda.amp.autocast(enabled=on): pass",
            'with torch.amp.autocast("cuda", enabled=on, dtype=torch.float16, cache_enabled=True): pass',
        ),
        ("def f(torch): pass\ntorch.qr(a)", "def f(torch): pass\ntorch.linalg.qr(a)"),
        (
            "try: import torch\nexcept ImportError: torch = None\ntorch.qr(a)",
            "try: import torch\nexcept ImportError: torch = None\ntorch.linalg.qr(a)",
        ),
        (
            "if a: \\\n    from torch._six import inf, int_classes",
            "if a: \\\n    from math import inf; int_classes = int",
        ),
        ("torch.qr(\n    a,\n    some=True,\n)", "torch.linalg.qr(\n    a,\n)"),
        (
            "torch.optim.lr_scheduler.StepLR(o, verbose=v, step_size=1)",
            "torch.optim.lr_scheduler.StepLR(o, step_size=1)",
        ),
        (
            "torch.optim.lr_scheduler.StepLR(\n    o,\n    verbose=v,\n)",
            "torch.optim.lr_scheduler.StepLR(\n    o,\n)",
        ),
        (
            "torch.ifft(a + b, 1)",
            "torch.view_as_real(torch.fft.ifft(torch.view_as_complex((a + b).clone(memory_format=torch.contiguous_format)))).clone(memory_format=torch.contiguous_format)",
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


@pytest.mark.parametrize(
    "code",
    [
        # The result would differ.
        "e, v = torch.symeig(a, eigenvectors=True)",
        "torch.rfft(a, 3, onesided=False)",
        "scaler = torch.cuda.amp.GradScaler()",
        "context = torch.cuda.amp.autocast()",
        "with torch.cuda.amp.autocast() as context: pass",
        "with torch.cuda.amp.autocast(**options): pass",
        "class Mine(torch.cuda.amp.autocast):\n    def __init__(self): super().__init__(enabled=False)",
        "from torch._utils import _accumulate\n_accumulate(x, fn=max)",
        "from torch._utils import _accumulate",
        # An argument would be evaluated in another order, or not at all.
        "torch.cholesky(upper=flags.pop(), input=flags[0])",
        "torch.optim.lr_scheduler.StepLR(o, verbose=self.chatty)",
        # The second result may be read.
        "def f():\n    x, lu = torch.solve(b, a)\n    return locals()",
        "def f():\n    class C: x, lu = torch.solve(b, a)",
        # A comment would lose its argument.
        "torch.optim.lr_scheduler.StepLR(\n    o,\n    verbose=v,  # why\n)",
        "torch.qr(\n    a,\n    some=False,  # not some\n)",
        "torch.cholesky(\n    upper=u,  # which\n    input=a,\n)",
        "torch.solve(b, a)[  # first\n    0]",
        "(torch  # why\n    .qr)(a)",
        # A name may stand for something else.
        "f = torch.qr\nfor a in b:\n    f(a)\n    f = other",
        "from torch import qr\ndef use():\n    global qr\n    qr = other\nqr(a)",
        "from torch import qr\nfrom scipy.linalg import *\nqr(a)",
        "from torch import qr\ndef f():\n    qr(a)\n    import torch",
        "from torch import qr\ndef f():\n    qr(a)\n    torch = 1",
        "def f():\n    x = torch._six.int_classes\n    int = 1",
        "from torch import *\nfrom torch._six import int_classes",
        "def f(str):\n    from torch._six import string_classes",
        "def f():\n    import torch as A\n    A.solve(b.t(), a)[0]",
    ],
)
def test_a_line_with_no_equal_form_is_reported_and_left(fixed, scan, code):
    assert fixed(code) == code
    assert {each["is_fixable"] for each in scan({}).json["findings"]} == {False}


@pytest.mark.parametrize(
    ("other", "is_left"),
    [
        ("torch.jit.script(model)", True),
        ("def g(a): return f(a, a)\n@torch.jit.script\ndef h(a): return g(a)", True),
        ("def g(a): return f(a, a)\n@torch.jit.script\ndef h(a): return a", False),
    ],
)
def test_no_lambda_is_written_where_torchscript_may_compile_it(fixed, project, other, is_left):
    project.write({"export.py": f"import torch\nfrom t import f\n{other}"})
    code = "def f(a, b): return torch.solve(b.t(), a)[0]"
    assert fixed(code, to="2.6") == (code if is_left else f"def f(a, b): return {SOLVE}(b.t(), a)")


def test_verbose_stays_while_the_target_takes_it(fixed):
    code = "torch.optim.lr_scheduler.ReduceLROnPlateau(o, verbose=True)"
    assert (fixed(code, to="2.6"), fixed(code)) == (code, code.replace(", verbose=True", ""))


def test_a_function_that_is_kept_for_older_releases_is_left_beside_one_that_is_fixed(fixed):
    code = "def old(a): return torch.qr(a)\nif not hasattr(torch, 'linalg'): old(a)\ntorch.{}(a)"
    assert fixed(code.format("qr")) == code.format("linalg.qr")


def test_the_new_form_must_exist_on_the_baseline_too(fixed):
    code = "torch.qr(a), torch.rfft(a, 1), torch.solve(b.t(), a)[0]"
    assert fixed(code, "--from", "1.7") == code
    assert fixed(code, "--from", "1.13") == code.replace("torch.qr", "torch.linalg.qr")
