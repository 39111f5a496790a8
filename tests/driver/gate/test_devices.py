"""`gate --from-device`, between the CPU and simulated CUDA on real torch."""

import textwrap

import pytest

HEAD = """\
import io, pytest, torch
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
"""


@pytest.fixture
def gate(real_gate):
    def gate(suite, *options, devices=("cpu", "cuda-sim"), name="test_it.py"):
        files = {name: HEAD + textwrap.dedent(suite).lstrip("\n")}
        return real_gate(files, "--from-device", devices[0], "--device", devices[1], *options, old="latest")

    return gate


def changes(done):
    return {
        test["id"].partition("::")[2]: (test["change"], test.get("blocks", False))
        for test in done.json["tests"]
    }


def drifts(done):
    return {
        test.partition("::")[2]: each["location"] for each in done.json["drift"] for test in each["tests"]
    }


def test_a_batch_that_is_left_on_the_cpu_is_found_at_its_line(gate, project):
    suite = """
        def test_step(compat_device):
            model = torch.nn.Linear(2, 2).to(compat_device)
            model(torch.ones(2))
    """
    done = gate(suite, "--bisect")
    (cause,) = done.json["causes"]
    assert (done.code, changes(done)) == (1, {"test_step[cuda-sim]": ("regressed", True)})
    assert (cause["location"], cause["first_bad"], cause["is_from_device"]) == ("test_it.py:5", None, True)
    assert "--device cuda-sim" in cause["reproduce"] and "from cpu to cuda-sim breaks 1 test" in done.text
    assert "torch did not change" not in done.text
    page = ("report", project.results, "--format", "html", "--output", "gate.html")
    assert [project.torchcompat(*page).code for _ in ("written", "replaced")] == [1, 1]


def test_only_what_the_device_changes_is_drift(gate):
    suite = """
        def test_constant(compat_device):
            x = torch.randn(8, device=compat_device)
            (x * (1.01 if x.is_cuda else 1)).exp().sum()
        def test_branch():
            x = torch.arange(4.0).to(DEVICE)
            if x.is_cuda:
                x = x.clamp(max=2)
            x.view(2, 2).sum()
        def test_under_autocast():
            with torch.autocast("cuda", enabled=DEVICE == "cuda"):
                y = torch.nn.Linear(8, 8).to(DEVICE)(torch.ones(8).to(DEVICE))
            y.float().mul(2 if y.is_cuda else 1)
        def test_same_training(compat_device):
            model = torch.nn.Sequential(torch.nn.Linear(8, 8, device=compat_device), torch.nn.Dropout())
            optimizer = torch.optim.Adam(model.parameters())
            for _ in range(3):
                noise = torch.randn(4, 8, device=compat_device, requires_grad=True)
                model(noise + torch.rand(8).to(compat_device) + torch.empty_like(noise).normal_()).sum().backward()
                optimizer.step()
            assert noise.grad is not None
        def test_same_in_half():
            x = torch.rand(64).to(DEVICE, torch.half if DEVICE == "cuda" else torch.float)
            (x * x).float().sum()
        def test_same_by_another_way():
            x = torch.rand(8).to(DEVICE)
            y = x.square() if x.is_cuda else x * x
            y.add(1e-9 if x.is_cuda else 1e-10).sum()
    """
    done = gate(suite, "--drift")
    assert {change for change, _ in changes(done).values()} == {"unchanged"}
    assert drifts(done) == {
        "test_constant[cuda-sim]": "test_it.py:5",
        "test_branch": "test_it.py:9",
        "test_under_autocast": "test_it.py:14",
    }
    assert (done.code, done.json["drift_coverage"]["untraced"]) == (1, [])
    assert "their inputs differ" not in done.text


TRAINING = """
    model = torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.Dropout(), torch.nn.Linear(8, 1)).to(DEVICE)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(6):
        optimizer.zero_grad()
        model(torch.randn(8, 4, device=DEVICE) * {scale}).pow(2).mean().backward()
        optimizer.step()
"""


@pytest.mark.parametrize(
    ("scale", "code", "finding"), [("1", 0, "same"), ("(1 + (DEVICE == 'cuda'))", 1, "changed")]
)
def test_a_scripts_losses_are_compared_with_the_same_random_numbers(gate, scale, code, finding):
    done = gate(TRAINING.format(scale=scale), "--script", "t.py", name="t.py")
    assert (done.code, [each["finding"] for each in done.json["training"]]) == (code, [finding])


SAVING = """
    def loaded(saved, **options):
        buffer = io.BytesIO()
        torch.save(saved, buffer)
        return torch.load(io.BytesIO(buffer.getvalue()), **options)
    def test_plain(compat_device):
        weight = torch.rand(2, device=compat_device)
        assert torch.equal(loaded(weight), weight)
    def test_mapped(compat_device):
        weight = torch.rand(2, device=compat_device)
        assert torch.equal(loaded(weight, map_location=compat_device), weight)
    def test_device(): assert loaded(torch.ones(2).to(DEVICE)).device.type == DEVICE
    def test_use(): loaded(torch.ones(2).to(DEVICE)) @ torch.ones(2).to(DEVICE)
"""


def test_a_gpus_file_does_not_load_on_the_cpu_without_map_location(gate):
    done = gate(SAVING, "--checkpoints", devices=("cuda-sim", "cpu"))
    found = {each.pop("test").partition("::")[2]: each for each in done.json["checkpoints"]}
    assert (done.code, set(found)) == (1, {"test_plain[cpu]", "test_device", "test_use"})
    assert found["test_use"] == {
        "location": "test_it.py:6",
        "saved_at": "test_it.py:5",
        "case": "load-cuda-checkpoint",
    }


def test_a_cpus_file_fails_on_a_gpu_only_where_it_is_used_there(gate):
    done = gate(SAVING, "--checkpoints")
    assert (done.code, [each["test"] for each in done.json["checkpoints"]]) == (1, ["test_it.py::test_use"])


def test_a_workers_tensor_on_the_wrong_ranks_device_is_found_at_its_line(project, real_python):
    suite = """
        import torch
        def work(rank, store):
            torch.distributed.init_process_group("nccl", f"file://{store}", rank=rank, world_size=2)
            model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 1).to(rank), [rank])
            total = model(torch.ones(2)).detach()
            torch.distributed.all_reduce(total.cuda())
        def test_it(tmp_path): torch.multiprocessing.spawn(work, (tmp_path / "store",), 2)
    """
    done = project.write({"test_it.py": suite}).run("--torch", real_python("latest"), "--device", "cuda-sim")
    assert (done.code, done.tests["test_it"]["location"]) == (1, "test_it.py:6")
    assert "rank 0 and rank 1 both on CUDA device 0" in done.tests["test_it"]["message"]


MARKED = """
    def test_fixture(compat_device): pass
    @pytest.mark.torch_device("cpu", "cuda")
    @pytest.mark.parametrize("size", [1])
    def test_both(compat_device, size): pass
    @pytest.mark.torch_device("cpu")
    def test_cpu_only(): pass
    @pytest.mark.torch_device("cuda")
    def test_cuda_only(compat_device): pass
    @pytest.mark.parametrize("device", [DEVICE])
    def test_chosen(device): pass
    @pytest.mark.parametrize("device", sorted({"cpu", DEVICE}))
    def test_listed(device): pass
    @pytest.mark.skipif(DEVICE == "cpu", reason="needs a GPU")
    def test_guarded(): pass
"""


@pytest.mark.parametrize(
    ("devices", "expected"),
    [
        (
            ("cpu", "cuda-sim"),
            {
                "unchanged": "test_fixture[cuda-sim] test_both[1-cuda-sim] test_chosen[cuda] test_listed[cpu] test_listed[cuda]",
                "newly-skipped": "test_cpu_only",
                "new": "test_cuda_only[cuda-sim] test_guarded",
            },
        ),
        (
            ("cuda-sim", "cpu"),
            {
                "unchanged": "test_fixture[cpu] test_both[1-cpu] test_chosen[cpu] test_listed[cpu]",
                "newly-skipped": "test_cuda_only[cuda] test_guarded",
                "new": "test_cpu_only",
            },
        ),
    ],
    ids=["to the GPU", "to the CPU"],
)
def test_tests_are_matched_across_their_device_parameter(gate, devices, expected):
    done = gate(MARKED, devices=devices)
    assert changes(done) == {
        test: (change, False) for change, tests in expected.items() for test in tests.split()
    }
    assert done.code == 0
