"""Where CUDA's kernels take other calls than the CPU's: cuDNN, fused attention and autocast."""

import contextlib

import pytest
import torch
from torch import nn
from torch.backends import cuda as backends
from torch.nn import functional as F

HALF, FULL = torch.float16, torch.float32


def rand(*shape, dtype=FULL):
    return torch.rand(*shape, device="cuda").to(dtype)


@pytest.mark.parametrize("is_packed", [False, True])
@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU, nn.RNN])
def test_cudnn_differentiates_a_recurrent_layer_only_in_training_mode(kind, is_packed):
    layer, sequence = kind(2, 2, batch_first=True).cuda(), rand(2, 3, 2)
    if is_packed:
        sequence = nn.utils.rnn.pack_padded_sequence(sequence, [3, 2], batch_first=True)

    def forward():
        output, state = layer(sequence)
        return output.data if is_packed else output, state[0]

    forward()[0].sum().backward()
    layer.eval()
    for result in forward():
        torch.autograd.grad(result.sum(), result)  # this stops short of the layer
        with pytest.raises(RuntimeError, match="can only be called in training mode"):
            result.sum().backward()
    with torch.backends.cudnn.flags(enabled=False):
        forward()[0].sum().backward()
    layer.requires_grad_(False)
    (forward()[0] * rand(2).requires_grad_()).sum().backward()


@pytest.mark.parametrize("is_packed", [False, True])
def test_cudnn_takes_only_a_contiguous_state(is_packed):
    layer, sequence = nn.LSTM(2, 2).cuda(), rand(3, 2, 2)
    if is_packed:
        sequence = nn.utils.rnn.pack_padded_sequence(sequence, [3, 2])
    whole, view = rand(1, 2, 2), rand(1, 1, 2).expand(1, 2, 2)
    layer(sequence, (whole, whole))
    for name, state in (("hx", (view, whole)), ("cx", (whole, view))):
        with pytest.raises(RuntimeError, match=f"{name} is not contiguous"):
            layer(sequence, state)
    with torch.backends.cudnn.flags(enabled=False):
        layer(sequence, (view, view))
    with torch.autocast("cuda"):  # its cast of an expanded tensor is contiguous
        layer(sequence, (view, view))


def test_a_recurrent_layer_on_the_cpu_is_differentiated_in_eval_mode():
    nn.LSTM(2, 2).eval()(torch.ones(3, 1, 2))[0].sum().backward()


@contextlib.contextmanager
def only(backend):
    """`sdpa_kernel`, for every release."""
    if backend == "flash" and torch.cuda.get_device_capability() < (8, 0):
        pytest.skip("flash attention needs a newer GPU")
    names = [
        name
        for name in ("flash", "mem_efficient", "math", "cudnn")
        if hasattr(backends, f"enable_{name}_sdp")
    ]

    def enabled():
        return [name for name in names if getattr(backends, f"{name}_sdp_enabled")()]

    def enable(chosen):
        for name in names:
            getattr(backends, f"enable_{name}_sdp")(name in chosen)

    before = enabled()
    enable([backend])
    try:
        yield
        assert enabled() == [backend]
    finally:
        enable(before)


def no_kernel():
    return pytest.raises(RuntimeError, match="No available kernel")


def attend(dtype=HALF, width=16, is_masked=False, **keywords):
    x = rand(1, 2, 16, width, dtype=dtype)
    return F.scaled_dot_product_attention(x, x, x, rand(16, 16) < 2 if is_masked else None, **keywords)


@pytest.mark.parametrize(
    ("backend", "keywords"),
    [
        ("flash", {}),
        ("flash", {"dropout_p": 0.5}),
        ("flash", {"is_causal": True}),
        ("mem_efficient", {}),
        ("mem_efficient", {"dtype": FULL}),
        pytest.param(
            "mem_efficient", {"is_masked": True, "dropout_p": 0.5}, marks=pytest.mark.torch_version(">=2.1")
        ),
        ("math", {"dtype": torch.float64, "is_masked": True, "width": 3}),
    ],
    ids=str,
)
def test_what_one_backend_of_attention_takes(backend, keywords):
    with only(backend):
        result = attend(**keywords)
    assert (result.is_cuda, result.dtype) == (True, keywords.get("dtype", HALF))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("backend", "keywords"),
    [
        ("flash", {"is_masked": True}),
        ("flash", {"dtype": FULL}),
        ("flash", {"width": 512}),
        ("mem_efficient", {"dtype": torch.float64}),
        ("mem_efficient", {"width": 3}),
    ],
    ids=str,
)
def test_what_one_backend_of_attention_refuses(backend, keywords):
    with only(backend), no_kernel():
        attend(**keywords)


def test_attention_is_chosen_after_autocast():
    with only("flash"), torch.autocast("cuda", HALF):
        assert attend(FULL).dtype == HALF


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_layer_of_attention_has_the_same_backends():
    layer, x = nn.MultiheadAttention(16, 1, dropout=0.5).cuda().half(), rand(4, 1, 16, dtype=HALF)
    mask = rand(4, 4, dtype=HALF)
    with only("flash"):
        layer(x, x, x, need_weights=False)[0].sum().backward()
        layer(x, x, x, attn_mask=mask)  # for the weights it uses no backend
        with no_kernel():
            layer(x, x, x, need_weights=False, attn_mask=mask)


def is_autocast(operator):
    """The dispatcher knows this with no GPU."""
    return f"aten::{operator}" in torch._C._dispatch_get_registrations_for_dispatch_key("AutocastCUDA")


@pytest.mark.parametrize(
    ("operator", "call"),
    [
        ("linalg_matrix_norm", torch.linalg.matrix_norm),
        ("upsample_nearest2d", lambda x: F.interpolate(x, scale_factor=2)),
        pytest.param("rms_norm", lambda x: F.rms_norm(x, (2,)), marks=pytest.mark.torch_version(">=2.6")),
        ("adaptive_avg_pool2d", lambda x: F.interpolate(x, size=1, mode="area")),
        ("relu", torch.relu),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_autocast_raises_the_precision_of_what_its_release_lists(operator, call):
    with torch.autocast("cuda", HALF):
        assert call(rand(1, 1, 2, 2, dtype=HALF)).dtype == (FULL if is_autocast(operator) else HALF)
