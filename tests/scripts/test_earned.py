"""Scripts that end with status 0 and have not earned a pass, each beside a sound one that looks like it."""

import pytest
from scripts.samples import FIRST, training

from pytest_torchcompat._driver.envs.cache import Cache
from pytest_torchcompat._shared.settings import load_settings

LOOP = "for _ in range(12):\n    step()\n"


def doubts_of(done):
    return [doubt["code"] for doubt in done.json["doubts"] if not doubt["accepted"]]


def found_in(done):
    return sorted({test for finding in done.json["findings"] for test in finding["tests"]})


def gate_all(gate, scripts, **options):
    """One gate for several scripts, each of which is judged for itself."""
    return gate(scripts, *scripts, **options)


UNSEEDED = """
    import numpy, random
    for _ in range(8):
        data = torch.tensor({}, dtype=torch.float32)
        step({})
"""
DRAWS = {
    "generator.py": "numpy.random.default_rng().normal(size=(16, 4))",
    "state.py": "numpy.random.RandomState().normal(size=(16, 4))",
    "python.py": "[[random.Random().random()] * 4]",
}


@pytest.mark.parametrize(("scale", "code"), [("1", 0), ("1 + NEW", 1)])
def test_generators_that_seed_themselves_are_seeded_too(gate, scale, code):
    scripts = {name: training(UNSEEDED.format(draw, scale)) for name, draw in DRAWS.items()}
    done = gate_all(gate, scripts)
    assert (done.code, found_in(done)) == (code, sorted(scripts) if code else [])


def test_what_could_not_be_compared_gives_no_verdict(gate, project, real_python):
    scripts = {
        "entropy.py": training(UNSEEDED.format("[[1 + os.urandom(1)[0] / 256 + os.getpid() % 7] * 4]", 1)),
        "nan.py": training("data[0, 0] = float('nan')\n" + LOOP),
        "resumed.py": training("for _ in range(int(torch.load('last.pt')), 20):\n    step()"),
        "gathering.py": training("""
            for at, batch in enumerate(torch.utils.data.DataLoader(data)):
                model(batch).sum().backward()
                if at % 8 == 7:
                    optimizer.step()
        """),
    }
    project.call(real_python("1.13"), "-c", "import torch; torch.save(20, 'last.pt')")
    done = gate_all(gate, scripts, options=["--steps", "20", "--batches", "4"])
    doubted = {doubt["tests"][0]: doubt["text"] for doubt in done.json["doubts"]}
    assert (done.code, doubted.keys()) == (3, scripts.keys())
    assert "last.pt" in doubted["resumed.py"] and "never stepped" in doubted["gathering.py"]


@pytest.mark.parametrize(
    ("body", "doubts"),
    [
        ("if not os.path.exists('data.csv'):\n    sys.exit(print('no data'))\n" + LOOP, ["idle"]),
        ("model.to('cpu').requires_grad_(False)\nprint(model(data).mean())", []),
    ],
)
def test_a_trainer_that_gives_up_on_both_sides_gives_no_verdict_and_one_that_evaluates_passes(
    gate, body, doubts
):
    done = gate({"t.py": training(body)}, "t.py")
    assert (done.code, doubts_of(done)) == (3 if doubts else 0, doubts)


FUSED = """
    import os, torch
    model, data = torch.nn.Sequential(*(torch.nn.Linear(4, 4) for _ in range(12))), torch.randn(8, 4)
    rate = 0.01 * ({} if "NEW" in os.environ else 1)
    optimizers = {{each: torch.optim.SGD([each], lr=rate) for each in model.parameters()}}
    def update(weight):
        optimizers[weight].step()
        optimizers[weight].zero_grad()
    for weight in model.parameters():
        weight.register_post_accumulate_grad_hook(update)
    while True:
        model(data).pow(2).mean().backward()
"""


@pytest.mark.parametrize(("factor", "code"), [(1, 0), (50, 1)])
def test_a_step_is_an_update_of_the_model(gate, factor, code):
    done = gate({"t.py": FUSED.format(factor)}, "t.py", options=["--steps", "6"], old="latest")
    losses = done.json["training"][0]["baseline"]["loss"]
    assert (done.code, len(set(losses))) == (code, 6)


def test_a_device_that_no_tensor_reaches_gives_no_verdict(gate):
    options = ["--from-device", "cpu", "--device", "cuda-sim"]
    done = gate({"t.py": training(LOOP)}, "t.py", options=options, old="latest")
    assert (done.code, doubts_of(done)) == (3, ["device-not-used"])


@pytest.mark.parametrize("line", ["%run train.py", "!python train.py"])
def test_a_notebook_that_only_starts_a_script_does_not_pass_unread(gate, notebook, line):
    files = {
        "n.ipynb": notebook("import torch\ntorch.ones(1) + 1", line),
        "train.py": training("assert not NEW"),
    }
    done = gate(files, "n.ipynb")
    assert (done.code, doubts_of(done), "train.py" in done.text) == (3, ["program-not-run"], True)


QUIET = {
    "leaves.py": "if NEW:\n    print('error: no such file')\n    sys.exit()\n" + LOOP,
    "logs.py": """
        import logging
        class Refused(Exception):
            pass
        step()
        try:
            if NEW:
                raise Refused("no")
        except Exception:
            logging.exception("failed")
    """,
    "child.py": "import subprocess\nstep()\nsubprocess.run([sys.executable, '-c', f'raise SystemExit({int(NEW)})'])",
    "crash.py": "import subprocess\nstep()\nsubprocess.run([sys.executable, '-c', 'import os; os.abort()' if NEW else ''])",
    "thread.py": """
        import threading
        step()
        thread = threading.Thread(target=int, args=["x" if NEW else "1"])
        thread.start()
        thread.join()
    """,
    "process.py": """
        import multiprocessing
        step()
        process = multiprocessing.get_context("fork").Process(target=int, args=["x" if NEW else "1"])
        process.start()
        process.join()
    """,
}


@pytest.fixture
def stored_gate(run, project, tmp_path):
    """It confirms nothing by reruns, and so takes only two runs of each script."""

    def gate(bodies, python=None):
        scripts = {name: training(body) for name, body in bodies.items()}
        old, new = tmp_path / "old.json", tmp_path / "new.json"
        run(scripts, *scripts, python=python).results.rename(old)
        run(scripts, *scripts, python=python, NEW="1").results.rename(new)
        return project.torchcompat("gate", "--from", old, "--to", new, "--json", project.results)

    return gate


def test_a_quiet_failure_of_the_target_alone_blocks(stored_gate, each_python):
    done = stored_gate(QUIET, each_python)
    assert (done.code, found_in(done), done.json["drift"]) == (1, sorted(QUIET), [])


RETURNING = """
    def main():
        if NEW:
            return
        for _ in range(12):
            {}
    main()
"""


@pytest.mark.parametrize(
    ("old", "work"),
    [
        ("1.12", "model(data)"),
        ("1.12", "print(model(data))"),
        ("1.13", "model(data)"),
        ("latest", "model(data)"),
    ],
)
def test_a_target_that_returns_before_its_work_blocks_where_it_leaves(gate, old, work):
    done = gate({"t.py": training(RETURNING.format(work))}, "t.py", old=old)
    assert (done.code, [each["location"] for each in done.json["drift"]]) == (1, [f"t.py:{FIRST + 2}"])


SOUND = {
    "alike.py": "import subprocess\nsubprocess.run([sys.executable, '-c', 'raise SystemExit(1)'])\n" + LOOP,
    "ends.py": LOOP + "sys.exit(0)",
    "expects.py": "try:\n    size = int('x' if NEW else '1')\nexcept ValueError:\n    size = 1\n" + LOOP,
    "stops.py": """
        import subprocess
        helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)" if NEW else ""])
        step()
        helper.terminate()
        helper.wait()
    """,
}


def test_what_ends_as_it_was_meant_to_passes(stored_gate):
    done = stored_gate(SOUND)
    assert (done.code, done.json["findings"]) == (0, [])


@pytest.mark.parametrize("old", ["1.12", "1.13"])
def test_another_way_to_the_same_work_passes(gate, old):
    branch = "if NEW:\n    print(data.abs().sum())\nelse:\n    print(torch.abs(data).sum())\n"
    done = gate({"t.py": training(branch + LOOP + branch)}, "t.py", old=old)
    assert (done.code, done.json["findings"]) == (0, [])


def test_a_caught_refusal_does_not_excuse_a_later_failure(run, real_python):
    script = """
        import os, sys, torch; os.system(f"{sys.executable} -c 'import torch; torch.cuda.CUDAGraph()'")
        try:
            torch.cuda.CUDAGraph()
        except BaseException:
            pass
        torch.ones(2).cuda() + torch.ones(2)
    """
    done = run({"t.py": script}, "t.py", options=["--device", "cuda-sim"], python=real_python("latest"))
    assert (done.code, done.outcomes, done.tests["t.py"]["location"]) == (1, {"t.py": "failed"}, "t.py:6")


def test_noise_in_an_unused_value_does_not_excuse_another_loss(gate):
    body = """
        x = torch.tensor([0.3 + 1e-7 * NEW])
        for _ in range(30):
            x = 3.9 * x * (1 - x)
        for _ in range(8):
            step(5 if NEW else 1)
    """
    done = gate({"t.py": training(body)}, "t.py")
    assert (done.code, done.json["training"][0]["parts_at"]) == (1, 1)


@pytest.mark.parametrize(
    "body",
    [
        "for at in range(20):\n    step(2 if NEW and at else 1)",
        "for at in range(20):\n    step()\n    assert not NEW",
    ],
)
def test_accepting_a_finding_does_not_accept_what_it_hid(gate, body):
    files = {"t.py": training(body)}
    assert gate(files, "t.py", options=["--accept", "known"]).code == 1
    done = gate(files, "t.py")
    assert (done.code, doubts_of(done)) == (3, ["hidden-by-accepted"])
    assert "of 20" in done.json["doubts"][0]["text"]


def test_an_accepted_failure_does_not_accept_the_values_after_it(gate):
    files = {"t.py": training("assert not NEW\nprint(model(data).sum())")}
    assert gate(files, "t.py", options=["--accept", "known"], old="1.12").code == 1
    done = gate(files, "t.py", options=["--accept", "not needed"], old="1.12")
    assert (done.code, doubts_of(done)) == (3, ["values-hidden-by-accepted"])
    assert gate(files, "t.py", old="1.12").code == 0


def test_an_accepted_finding_that_hid_nothing_passes(gate):
    files = {"t.py": training(LOOP + "assert not NEW")}
    assert gate(files, "t.py", options=["--accept", "known"], old="1.12").code == 1
    done = gate(files, "t.py", old="1.12")
    assert (done.code, done.json["causes"][0]["location"]) == (0, f"t.py:{FIRST + 2}")


@pytest.mark.slow
def test_the_jobs_of_a_sweep_that_steps_cuts_off_are_counted(project):
    sweep = """
        import hydra
        @hydra.main(version_base=None)
        def main(config):
            while True:
                step(config.scale)
        main()
    """
    done = project.write({"t.py": training(sweep)}).torchcompat(
        *("gate", "--from", "1.13", "--to", "1.13", "--with", "hydra-core", "--steps", "3"),
        *("--script", "t.py --multirun +scale=1,2,3"),
        TORCHCOMPAT_CACHE=str(Cache(load_settings(project.folder)).folder),
    )
    assert (done.code, "2 later jobs of the sweep" in done.text) == (0, True)
