"""Which mixtures of devices one call takes. `g` is on the GPU, `c` on the CPU; a 0 marks no dimensions."""

import numpy
import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.utils import rnn


def run(program):
    names = {"torch": torch, "F": F, "nn": nn, "rnn": rnn, "numpy": numpy}
    for prefix, device in (("g", "cuda"), ("c", "cpu")):
        names[prefix] = torch.rand(2, 2, device=device)
        names[prefix + "0"] = torch.tensor(2.0, device=device)
        names[prefix + "i"] = torch.tensor([1, 1], device=device)
        names[prefix + "i0"] = torch.tensor(1, device=device)
        names[prefix + "m"] = torch.eye(2, dtype=torch.bool, device=device)
    return eval(program, names)


ON_GPU = """
    g + g
    g * c0
    c0 * g
    g0 + c0
    g.add_(c0)
    torch.where(gm, g, c0)
    g.masked_fill(gm, c0)
    g[ci]
    g[cm]
    g[:, ci]
    g[gi, ci]
    g[[0, 1]]
    g[0]
    g.__setitem__(0, c[0]) or g
    g.__setitem__(ci, g + 1) or g
    g.__setitem__(gm, c0) or g
    g.index_put_((ci,), g + 1)
    g.copy_(c)
    g.view_as(c)
    c.type_as(g)
    c.to(g)
    c.to(0)
    c.to(torch.device(0))
    c.to(device="cuda", dtype=torch.half)
    c.type(torch.cuda.FloatTensor)
    c.type(g.type())
    g.type(torch.float64)
    g.new_zeros(2)
    g.new_tensor([1.0])
    g.new([1.0])
    torch.zeros_like(g)
    torch.zeros_like(c, device=g.device)
    torch.tensor(g.tolist(), device="cuda")
    torch.as_tensor(numpy.ones(2), device="cuda")
    torch.as_tensor(g)
    torch.cuda.FloatTensor(2).zero_()
    g.max(0).indices
    g.sort().values
    g.T.contiguous()
    g.to_sparse().to_dense()
    torch.sparse_coo_tensor(gi[None], g[0], (2,)).coalesce().values()
    g.half() @ g.half()
    F.layer_norm(g.half(), (2,))
    torch.randn(2, device="cuda", generator=torch.Generator("cuda"))
    torch._foreach_add([c, g], [c, g])[1]
    rnn.pack_padded_sequence(g, ci).data
    rnn.pad_packed_sequence(nn.GRU(1, 1).cuda()(rnn.pack_padded_sequence(g[..., None], ci))[0])[0]
    F.ctc_loss(g[:, None].log_softmax(2), gi[None, :1], ci[:1], ci[:1])
    nn.Linear(2, 2).to(g)(g)
    nn.Linear(2, 2, device="meta").to_empty(device="cuda").weight
    nn.TransformerEncoderLayer(2, 1, 2).cuda().eval()(g)
    torch.distributions.Normal(g, 1.0).rsample()
    torch.ops.aten.add(g, g)
"""
ON_CPU = """
    g.cpu()
    g.to("cpu")
    g.type(torch.FloatTensor)
    g.type_as(c)
    c.copy_(g)
    c[gi0]
    c[:gi0]
    c.fill_(g0)
    c.repeat(gi0, 1)
    c.__setitem__(0, g[0]) or c
    c0.expand_as(g)
    torch.zeros(gi0)
    torch.arange(gi0)
    torch.tensor([g0, g0])
    torch.Tensor([1.0])
    torch.Tensor([g0, c0])
    torch.from_numpy(numpy.array([c0, c0]))
    torch.ones(3, 3)[[ci0, ci0]]
    torch.from_numpy(g.numpy(force=True))
    rnn.pack_padded_sequence(g, ci).batch_sizes
    torch._foreach_add([c, g], [c, g])[0]
    c.pin_memory()
"""
REFUSED = """
    g + c
    c - g
    c * g0
    g == c
    g @ c
    c.add_(g)
    c0.add_(g0)
    torch.add(g, g, out=c)
    torch.cat([g, c])
    torch.stack([g0, c0])
    torch.where(cm, g, g)
    g.masked_fill(cm, 0)
    g.gather(0, ci[None])
    g.index_select(0, ci)
    c[gi]
    c[gm]
    g.__setitem__(gi, c)
    F.embedding(ci, g)
    F.cross_entropy(g, ci)
    F.cross_entropy(g, gi, weight=c[0])
    F.mse_loss(g, c)
    nn.Linear(2, 2)(g)
    nn.Linear(2, 2).cuda()(c)
    nn.Conv1d(2, 2, 1).cuda()(c)
    nn.BatchNorm1d(2)(g)
    nn.LSTM(2, 2).cuda()(c)
    nn.GRU(2, 2).cuda()(g, c[:1])
    nn.MultiheadAttention(2, 1).cuda()(g, g, g, attn_mask=cm)
    rnn.pack_padded_sequence(g, gi)
    torch.randn(2, device="cuda", generator=torch.Generator())
    torch.randperm(2, generator=torch.Generator("cuda"))
    g.normal_(generator=torch.Generator())
    torch._foreach_add([g], [c])
    torch.allclose(g, c)
    g.pin_memory()
    setattr(g, "grad", c)
    torch.zeros(1, device="cuda:63")
"""
CPU_ONLY = """
    g.numpy()
    numpy.asarray(g)
    numpy.mean([g0, g0])
    g.apply_(abs)
"""


def programs(text):
    return pytest.mark.parametrize("program", [line.strip() for line in text.strip().splitlines()])


@programs(ON_GPU)
def test_runs_on_the_gpu(program):
    result = run(program)
    assert (result.device, result.is_cuda, result.is_cpu) == (torch.device("cuda", 0), True, False)


@programs(ON_CPU)
def test_stays_on_the_cpu(program):
    assert run(program).device == torch.device("cpu")


@programs(REFUSED)
def test_is_refused(program):
    with pytest.raises(RuntimeError, match=r"(?i)device|cuda"):
        run(program)


@programs(CPU_ONLY)
def test_is_a_type_error(program):
    with pytest.raises(TypeError, match=r"cuda:0 device type tensor to numpy|only implemented on CPU"):
        run(program)


@pytest.mark.parametrize(
    "program",
    [
        "{i} @ {i}",
        "torch.dot({i}, {i})",
        "{i}.diag().mm({i}.diag())",
        "torch.matmul({i}.diag()[None], {i}.diag()[None].repeat(2, 1, 1))",
        "{i}.diag().addmm_({i}.diag(), {i}.diag())",
        "torch.einsum('ij,jk->ik', {i}.diag(), {i}.diag())",
        "F.avg_pool2d({i}.diag()[None], 2)",
    ],
)
def test_some_integer_kernels_are_the_cpus_alone(program):
    assert run(program.format(i="ci")).dtype is torch.int64
    with pytest.raises(RuntimeError, match="not implemented for 'Long'"):
        run(program.format(i="gi"))


@pytest.mark.parametrize(
    "program", ["torch.einsum('ij->ji', gi.diag())", "torch.einsum('i,j->ij', gi, gi)", "gi * gi"]
)
def test_integers_that_need_no_such_kernel_work(program):
    assert run(program).is_cuda
