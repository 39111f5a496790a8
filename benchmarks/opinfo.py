"""Runs torch's own operator samples, forward and backward, on the CPU and then on simulated CUDA.

An operator is clean if all that runs on the CPU also runs there, and its results are on the device.
Run it with an interpreter that has torch and expecttest: `python benchmarks/opinfo.py [SAMPLES]`.
"""

import itertools
import sys
import warnings
from pathlib import Path

import torch
from torch.testing._internal.common_methods_invocations import op_db

sys.path.insert(0, str(Path(__file__).parents[1]))

from pytest_torchcompat._tested.intercept import simulation
from pytest_torchcompat._tested.intercept.tensors import tensors_in

SAMPLES = int(sys.argv[1]) if len(sys.argv) > 1 else 5


def run(op, device):
    dtypes = op.supported_dtypes("cpu")
    dtype = next(each for each in (torch.float32, torch.int64, torch.complex64, *dtypes) if each in dtypes)
    needs_grad = op.supports_autograd and dtype in op.supported_backward_dtypes("cpu")
    for sample in itertools.islice(op.sample_inputs(device, dtype, requires_grad=needs_grad), SAMPLES):
        inputs = tensors_in([sample.input, sample.args, list(sample.kwargs.values())])
        outputs = tensors_in([op(sample.input, *sample.args, **sample.kwargs)])
        places = {torch.device(sample.kwargs.get("device") or device).type}
        # A sample may name the CPU itself, as a target to move to or through a factory's default.
        if op.is_factory_function or not inputs or op.name in ("to", "cpu"):
            places.add("cpu")
        assert {output.device.type for output in outputs} <= places, "a result is on the wrong device"
        leaves = [each for each in inputs if each.requires_grad]
        roots = [each for each in outputs if each.requires_grad and each.layout is torch.strided]
        if leaves and roots:
            grads = torch.autograd.grad(roots, leaves, list(map(torch.ones_like, roots)), allow_unused=True)
            assert all(
                grad is None or grad.device == leaf.device for grad, leaf in zip(grads, leaves, strict=True)
            ), "a gradient is on the wrong device"


def failures(ops, device):
    found = {}
    for op in ops:
        try:
            run(op, device)
        except (Exception, simulation.NotSimulated) as error:
            found[op.full_name] = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
    return found


warnings.simplefilter("ignore")
not_on_cpu = failures(op_db, "cpu")
judged = [op for op in op_db if op.full_name not in not_on_cpu]
simulation.install()
unclean = failures(judged, "cuda")
for name, error in unclean.items():
    print(name, error)
share = 1 - len(unclean) / len(judged)
print(f"torch {torch.__version__}: {len(judged) - len(unclean)} of {len(judged)} clean ({share:.2%})")
print(f"{len(not_on_cpu)} more do not run on the CPU either: {', '.join(not_on_cpu)}")
sys.exit(share < 0.995)
