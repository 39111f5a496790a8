"""A torch that asks for an executable stack

Some builds mark libtorch_cpu.so as needing an executable stack, by an oversight in an assembly file. glibc
2.41, as in Debian 13 and Arch, refuses to load such a library. The case has the kernel refuse it in place
of glibc.
"""

import ctypes
from importlib.util import find_spec
from pathlib import Path

from pytest_torchcompat.corpus import Case, loading, raises, works

CASE = Case(
    sources=[
        "https://github.com/conda-forge/pytorch-cpu-feedstock/issues/350",
        "https://github.com/conda-forge/pytorch-cpu-feedstock/pull/355",
        "https://github.com/lamikr/rocm_sdk_builder/issues/241",
    ],
    fix="Upgrade torch, or clear the mark: patchelf --clear-execstack on the library that the message names.",
    right=True,
    expect={
        "<1.10": works(),
        ">=1.10,<1.13": raises("OSError", r"lib(torch\w*|rccl)\.so[.\d]*: cannot enable executable stack"),
        ">=1.13": works(),
    },
    fix_works_on=">=1.13",
    needs_compiler=True,
    needs=["linux", "x86_64", "wheel"],
    devices=["cpu"],
)


SOURCE = """
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

// For this process alone: mprotect fails if it would make a stack executable.
int refuse_executable_stack(void) {
  struct sock_filter rules[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 3),
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PROT_READ | PROT_WRITE | PROT_EXEC | PROT_GROWSDOWN, 0, 1),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}
"""


def load_strictly(folder):
    assert ctypes.CDLL(loading.build(folder / "strict.so", SOURCE)).refuse_executable_stack() == 0
    libraries = Path(find_spec("torch").origin).parent / "lib"
    ctypes.CDLL(str(libraries / "libshm.so"))  # needs torch's main libraries, and is quicker than import
    return True


def idiom(folder):
    return loading.in_new_process(load_strictly, folder)  # <- here


def fix(folder):
    """The same lines, on a later release."""
    return idiom(folder)
