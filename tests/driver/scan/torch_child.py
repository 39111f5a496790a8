"""Runs in a real torch's interpreter. For each line of input it runs a program, and describes its `result`."""

import json
import random
import sys
import warnings

import torch


def tensor(shape, dtype="float64", seed=0, kind="any", is_transposed=False):
    """The same numbers on every release. No two triangles are alike."""
    numbers = random.Random(seed)
    stored = shape[::-1] if is_transposed else shape
    count = torch.Size(shape).numel()
    real, imaginary = (
        torch.tensor([numbers.uniform(-1, 1) for _ in range(count)], dtype=torch.float64).reshape(stored)
        for _ in range(2)
    )
    made = torch.complex(real, imaginary) if "complex" in dtype else real
    made = made.permute(*reversed(range(len(shape)))) if is_transposed else made
    if kind == "definite":  # and its eigenvalues lie well apart
        made += torch.diag(torch.arange(1.0, shape[-1] + 1) * 4 * shape[-1])
    elif kind == "zero":
        made *= 0
    elif kind == "deficient":
        made[..., :1, :] = 0
    return made.to(getattr(torch, dtype))


def gradients(result, *inputs):
    if not result.requires_grad:
        return None
    return torch.autograd.grad((result.abs() * tensor(list(result.shape), seed=1)).sum(), inputs)


def described(value):
    if isinstance(value, (list, tuple)):
        return [described(each) for each in value]
    if not torch.is_tensor(value):
        return repr(value)
    whole = value.detach().clone()
    numbers = (torch.view_as_real(whole) if whole.is_complex() else whole).flatten().tolist()
    return {"kind": f"{value.dtype} {list(value.shape)}", "numbers": numbers}


def main():
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    answers, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        names = {"tensor": tensor, "gradients": gradients}
        try:
            exec(json.loads(line), names)
            answer = described(names["result"])
        except RuntimeError as error:
            print(error)
            answer = "raises"
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
