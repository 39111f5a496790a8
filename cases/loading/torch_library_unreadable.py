"""A library of torch that is damaged, or for another processor

An install that was cut short, or a folder copied from another machine, leaves files that the system cannot
load. On a Mac, the usual cause is an Intel build of Python or torch beside an ARM build of the other. The
case zeroes a library in a copy of torch.
"""

from pytest_torchcompat.corpus import Case, loading, raises

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/46592",
        "https://github.com/patrickloeber/pytorch-chatbot/issues/10",
        "https://github.com/2noise/ChatTTS/issues/886",
        "https://github.com/alexandrosstergiou/SoftPool/issues/54",
        "https://github.com/niuchuangnn/SPICE/issues/4",
        "https://github.com/carson-katri/dream-textures/issues/346",
    ],
    fix="Check that Python is a 64-bit build for this processor, and reinstall with that Python: "
    "python -m pip install --force-reinstall --no-cache-dir torch.",
    right=2.0,
    expect={"*": raises("ImportError", r"torch/lib/(?!python)\S{0,70}\.so[.\d]*: invalid ELF header")},
    reported=[
        r"WinError 193\].{0,300}torch[/]?lib[/]?(?!site)[\w.-]+\.dll",
        r"torch[/]?init\.py.{0,40}ctypes\.CDLL\(dll\).{0,400}WinError 193\]",
        r"libtorch\w*\.dylib'? \(mach-o file, but is an incompatible architecture",
        "SIGILL, Illegal instruction.{0,240}libtorch",
        r"libtorch\w*\.so: error adding symbols: file in wrong format",
        "MKL FATAL ERROR: This system does not meet the minimum requirements",
    ],
    needs_compiler=True,
    needs=["wheel"],
    other_causes="SIGILL means that the build uses instructions that this processor lacks. Try another "
    "release or build.",
    devices=["cpu"],
)


def idiom(folder):
    library = loading.install_copy(folder) / "lib" / "libshm.so"
    library.unlink()
    library.write_bytes(bytes(4096))
    return loading.in_new_process(loading.use_torch)  # <- here


def fix():
    """The same lines, in a process that has torch as it was installed."""
    return loading.use_torch()
