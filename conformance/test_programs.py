"""Placement through whole programs: modules, autograd, checkpoints, loaders, threads and mixed precision."""

import contextlib
import copy
import io
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import torch.cuda.nccl
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader, TensorDataset

GPU = torch.device("cuda", 0)


def refused():
    return pytest.raises(RuntimeError, match="device")


def ones(*shape, **keywords):
    return torch.ones(*shape, device="cuda", **keywords)


def step(model, optimizer, device):
    optimizer.zero_grad()
    model(torch.ones(4, 2, device=device)).square().mean().backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()


def reloaded(value, **keywords):
    file = io.BytesIO()
    torch.save(value, file)
    file.seek(0)
    return torch.load(file, weights_only=True, **keywords)


@pytest.mark.parametrize("foreach", [None, False])
@pytest.mark.parametrize("kind", ["SGD", "Adam", "AdamW", "RMSprop", "Adagrad", "NAdam", "Adamax"])
def test_training_gives_the_cpus_values(kind, foreach):
    models = [nn.Sequential(nn.Linear(2, 3), nn.Tanh(), nn.Linear(3, 1))]
    models.append(copy.deepcopy(models[0]).cuda())
    for model, device in zip(models, ["cpu", "cuda"]):
        optimizer = getattr(torch.optim, kind)(model.parameters(), lr=0.01, foreach=foreach)
        for _ in range(2):
            step(model, optimizer, device)
    assert models[1][0].weight.grad.device == GPU
    torch.testing.assert_close(models[1][0].weight.cpu(), models[0][0].weight, atol=1e-3, rtol=0)


@pytest.mark.parametrize("call", ["set_device", "mem_get_info"])
def test_a_call_that_needs_the_gpus_number_refuses_plain_cuda(call):
    getattr(torch.cuda, call)("cuda:0")
    needs_number = call == "set_device" or torch.__version__ < "2.5"
    with pytest.raises(ValueError, match="specified index") if needs_number else contextlib.nullcontext():
        getattr(torch.cuda, call)("cuda")


def test_a_buffer_moves_and_a_plain_attribute_does_not():
    module = nn.Module()
    module.register_buffer("buffer", torch.ones(2))
    module.attribute = torch.ones(2)
    module.cuda()
    assert (module.buffer * ones(2)).device == GPU
    with refused():
        module.attribute * ones(2)


def test_optimizer_state_stays_behind_unless_it_is_loaded_again():
    model = nn.Linear(2, 1)
    optimizer = torch.optim.Adam(model.parameters())
    step(model, optimizer, "cpu")
    model.cuda()
    with refused():
        step(model, optimizer, "cuda")
    optimizer.load_state_dict(optimizer.state_dict())
    step(model, optimizer, "cuda")
    assert optimizer.state[model.weight]["exp_avg"].device == GPU


def test_a_transfer_copies_and_so_does_its_gradient():
    leaf = torch.zeros(2, requires_grad=True)
    moved, array = leaf.cuda(), torch.zeros(2).numpy()
    torch.as_tensor(array, device="cuda").add_(1)
    moved.retain_grad()
    moved.backward(ones(2))
    moved.detach().add_(1)
    assert (leaf.sum().item(), array.sum(), leaf.grad.is_cuda, moved.grad.is_cuda) == (0, 0, False, True)
    assert moved.cuda() is moved


def test_checkpoints_remember_the_device_unless_it_is_mapped():
    state = {"gpu": ones(2), "cpu": torch.ones(2)}
    for location, expected in [
        (None, [True, False]),
        ("cpu", [False, False]),
        (GPU, [True, True]),
        ({"cuda:0": "cpu"}, [False, False]),
        (lambda storage, _: storage, [False, False]),
        (lambda storage, _: storage.cuda(0), [True, True]),
    ]:
        assert [each.is_cuda for each in reloaded(state, map_location=location).values()] == expected
    model = nn.Linear(2, 2)
    model.load_state_dict(reloaded(nn.Linear(2, 2).cuda().state_dict()))
    assert not model.weight.is_cuda


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, copy.copy, lambda value: pickle.loads(pickle.dumps(value))]
)
def test_a_copy_keeps_its_device(duplicate):
    assert duplicate(ones(2)).device == duplicate(nn.BatchNorm1d(2).cuda()).running_mean.device == GPU
    assert duplicate(nn.Linear(1, 1).cuda()).weight.device == GPU


def test_hooks_get_gradients_on_the_device_and_are_checked():
    seen, model = [], nn.Linear(2, 2).cuda()
    model.register_full_backward_hook(lambda _, inputs, outputs: seen.extend([*inputs, *outputs]))
    model.weight.register_hook(seen.append)
    model(ones(2, requires_grad=True)).sum().backward()
    assert [each.device for each in seen] == [GPU] * 3
    model.bias.register_hook(lambda gradient: gradient * torch.ones(2))
    with refused():
        model(ones(2, requires_grad=True)).sum().backward()


@pytest.mark.parametrize(
    ("backward", "is_right"),
    [
        (lambda gradient: gradient * torch.ones(2, device=gradient.device), True),
        (lambda gradient: gradient * torch.ones(2), False),
        (lambda gradient: torch.ones(2), False),
    ],
)
def test_a_custom_function_is_checked_both_ways(backward, is_right):
    class Double(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return x * torch.full((2,), 2.0, device="cuda")

        @staticmethod
        def backward(ctx, gradient):
            return backward(gradient)

    x = ones(2, requires_grad=True)
    loss = Double.apply(x).sum()
    if is_right:
        assert torch.autograd.grad(loss, x)[0].device == loss.device == GPU
    else:
        with refused():
            loss.backward()


def test_a_custom_function_gets_its_tangents_on_the_device():
    class Copy(torch.autograd.Function):
        forward = staticmethod(lambda ctx, x: x.clone())
        jvp = staticmethod(lambda ctx, tangent: tangent * ones(2))

    forward_ad = torch.autograd.forward_ad
    with forward_ad.dual_level():
        dual = Copy.apply(forward_ad.make_dual(ones(2), ones(2)) * 2)
        assert forward_ad.unpack_dual(dual).tangent.device == GPU


def test_the_first_gradient_must_be_on_the_device():
    with refused():
        (ones(2, requires_grad=True) * 2).backward(torch.ones(2))


@pytest.mark.parametrize("use_reentrant", [True, False])
def test_recomputation_draws_the_same_mask(use_reentrant):
    x = ones(64, requires_grad=True)
    result = checkpoint(lambda x: torch.dropout(x * ones(64), 0.5, True), x, use_reentrant=use_reentrant)
    result.sum().backward()
    assert torch.equal(x.grad, result)


def test_the_gpu_has_a_random_stream_of_its_own():
    torch.manual_seed(1)
    first, on_cpu = torch.rand(2, device="cuda"), torch.rand(2)
    torch.manual_seed(1)
    assert torch.equal(torch.rand(2), on_cpu)
    torch.cuda.manual_seed(1)
    with torch.random.fork_rng([0]):
        torch.rand(2, device="cuda")
    assert torch.equal(torch.rand(2, device="cuda"), first)


def test_another_thread_has_the_same_rules():
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(lambda: ones(2) + ones(2)).result().device == GPU
        with refused():
            pool.submit(lambda: ones(2) + torch.ones(2)).result()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("workers", [0, 1])
def test_a_loader_pins_batches_and_does_not_move_them(workers):
    ((batch,),) = DataLoader(TensorDataset(torch.ones(2, 2)), 2, pin_memory=True, num_workers=workers)
    assert (batch.is_pinned(), batch.is_cuda, batch.cuda(non_blocking=True).device) == (True, False, GPU)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_autocast_and_the_scaler(dtype):
    model = nn.Sequential(nn.Conv1d(2, 2, 1), nn.BatchNorm1d(2), nn.ReLU(), nn.Linear(2, 2)).cuda()
    optimizer, scaler = torch.optim.SGD(model.parameters(), 0.1), torch.cuda.amp.GradScaler(init_scale=8.0)
    for factor, scale in [(1.0, 8), (float("inf"), 4)]:
        before = model[3].bias.clone()
        with torch.autocast("cuda", dtype):
            output = model(torch.rand(3, 2, 2, device="cuda"))
            loss = nn.functional.mse_loss(output, ones(3, 2, 2))
            on_cpu = torch.ones(2, 2) @ torch.ones(2, 2)
        assert (output.dtype, loss.dtype, on_cpu.dtype) == (dtype, torch.float32, torch.float32)
        scaler.scale(loss * factor).backward()
        scaler.step(optimizer)
        scaler.update()
        assert (scaler.get_scale(), torch.equal(before, model[3].bias)) == (scale, factor != 1)
    with torch.autocast("cuda", dtype), pytest.raises(RuntimeError, match="unsafe to autocast"):
        nn.functional.binary_cross_entropy(ones(2), ones(2))


def test_the_default_device():
    with torch.device("cuda"):
        made = [torch.ones(2), nn.Linear(1, 1).weight, torch.tensor([1]), torch.ones(1, device="cpu")]
    assert [each.is_cuda for each in (*made, torch.ones(1))] == [True, True, True, False, False]


def test_function_transforms():
    def loss(x):
        return (x * torch.ones(2, device=x.device)).square().sum()

    func = torch.func
    results = [func.vmap(func.grad(loss))(ones(3, 2)), func.hessian(loss)(ones(2))]
    results += [func.jacrev(loss)(ones(2)), *func.jvp(loss, (ones(2),), (ones(2),))]
    assert {each.device for each in results} == {GPU}
    with refused():
        func.vmap(lambda x: x * torch.ones(2))(ones(3, 2))


def test_compiled_code_keeps_the_device():
    assert torch.compile(lambda x: x.sin() + 1, backend="eager")(ones(2)).device == GPU


@pytest.mark.filterwarnings("ignore")
@pytest.mark.torch_version("<2.16")
def test_scripted_code_keeps_the_device(tmp_path):
    torch.jit.script(nn.Linear(2, 2).cuda()).save(tmp_path / "model.pt")
    model = torch.jit.load(tmp_path / "model.pt", map_location="cuda")
    assert (model.weight.device, model(ones(2)).device) == (GPU, GPU)


def test_the_common_calls():
    cuda, stream = torch.cuda, torch.cuda.Stream()
    start, end = cuda.Event(enable_timing=True), cuda.Event(enable_timing=True)
    before = cuda.memory_allocated()
    start.record()
    with cuda.stream(stream):
        tensor = ones(2**16)
    cuda.current_stream().wait_stream(stream)
    end.record()
    cuda.synchronize()
    cuda.empty_cache()
    assert cuda.is_available() and cuda.current_device() == tensor.get_device() == 0
    assert start.elapsed_time(end) >= 0 and cuda.memory_allocated() > before
    assert cuda.get_device_name() and cuda.get_device_properties(0).total_memory > 0
    assert repr(tensor[:1]) == "tensor([1.], device='cuda:0')"
    assert isinstance(tensor, cuda.FloatTensor) and isinstance(torch.default_generator, torch.Generator)


def test_only_recorded_events_with_timing_have_a_time_between_them():
    timed, untimed, unrecorded = (torch.cuda.Event(enable_timing=each) for each in (True, False, True))
    timed.record()
    untimed.record()
    torch.cuda.synchronize()
    assert timed.elapsed_time(timed) == 0
    for start, end in [(timed, untimed), (untimed, timed), (timed, unrecorded)]:
        with pytest.raises(ValueError if torch.__version__ >= "2.8" else RuntimeError):
            start.elapsed_time(end)


def test_a_device_has_the_properties_of_its_release():
    def names(thing):
        return {name for name in dir(thing) if not name.startswith("_")}

    properties = torch.cuda.get_device_properties(0)
    assert names(properties) == names(getattr(torch._C, "_CudaDeviceProperties", properties))
    if torch.__version__ >= "2.3":
        assert properties.max_threads_per_multi_processor >= 1024


def test_two_devices_do_not_mix():
    with torch.cuda.device(1):
        second = ones(2)
    assert (second.device.index, second.to(GPU).device, reloaded(second).device.index) == (1, GPU, 1)
    with refused():
        ones(2) + second


def test_data_parallel_on_two_devices():
    model = nn.Linear(2, 1).cuda()
    nn.DataParallel(model, [0, 1])(torch.ones(4, 2)).sum().backward()
    assert (model.bias.grad.device, model.bias.grad.item()) == (GPU, 4)
    model.forward = lambda x: x + ones(2).cuda(0)
    with refused():
        nn.DataParallel(model, [0, 1])(torch.ones(4, 2))


def test_what_a_project_asks_about_the_build():
    assert int(torch.version.cuda.split(".")[0]) >= 11
    assert torch.cuda.nccl.version() >= (2, 10)
    assert torch.cuda.get_allocator_backend() == "native"
    assert isinstance(torch.cuda.memory_snapshot(), list)
    assert torch.distributed.is_nccl_available()
    assert torch.distributed.ProcessGroupNCCL.Options(is_high_priority_stream=True).is_high_priority_stream
