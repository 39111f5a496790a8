"""Starts the processes that trials run in, and collects their records."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from pytest_torchcompat._shared.child import child_command
from pytest_torchcompat._shared.device import HIDDEN_GPUS, SIMULATED, Device
from pytest_torchcompat._shared.errors import TorchcompatError
from pytest_torchcompat._shared.knowledge.case import CaseFile
from pytest_torchcompat._shared.text import describe_exit
from pytest_torchcompat._tested.cases import trial_process
from pytest_torchcompat._tested.cases.trial import RECORD, WORK, Trial, TrialRequest
from pytest_torchcompat._tested.session.children import without_parent

# macOS has fork, but its system libraries do not survive it.
_CAN_FORK = sys.platform.startswith("linux")
# Most of a fork's time goes to page tables. These put the heap on huge pages, where there are any.
_QUICK_FORKS = {"PYTHONMALLOC": "malloc", "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
# Importing torch 1.12.0 already asks for CUDA, so none of its forks can use it, with or without a GPU.
_BAD_FORK = "Cannot re-initialize CUDA in forked subprocess"


class CaseProcesses:
    def __init__(self, overlays: dict[str, str]) -> None:
        self.overlays = overlays
        self._servers: dict[tuple[str, str], subprocess.Popen[str]] = {}  # by Python and kind of device

    def prepare(self, device: Device) -> None:
        """Begin importing torch now, so that it overlaps with the caller's own import."""
        if _CAN_FORK:
            self._server(sys.executable, device)

    def run(
        self, file: CaseFile, folders: dict[str, Path], device: Device, python: str = ""
    ) -> dict[str, Trial]:
        """Run the case's functions side by side, each with its folder, here or in another Python."""
        python, can_fork = python or sys.executable, _CAN_FORK and not file.case.fresh_process
        trials = self._try(file, folders, device, python, can_fork)
        spoilt = {name: folders[name] for name, trial in trials.items() if _BAD_FORK in trial.traceback}
        if can_fork and spoilt:
            trials.update(self._try(file, spoilt, device, python, forks=False))
        return trials

    def _try(
        self, file: CaseFile, folders: dict[str, Path], device: Device, python: str, forks: bool
    ) -> dict[str, Trial]:
        with tempfile.TemporaryDirectory(prefix="torchcompat-trial-") as name:
            requests = []
            for function, folder in folders.items():
                scratch = Path(name, function)
                (scratch / WORK).mkdir(parents=True)
                packages = file.case.fix_packages if function == "fix" else file.case.packages
                overlays = [self.overlays[requirement] for requirement in packages]
                requests.append(
                    TrialRequest(str(file.path), function, str(device), str(scratch), str(folder), overlays)
                )
            statuses = (self._fork if forks else _start_afresh)(python, device, requests)
            return {
                each.function: _trial(Path(each.scratch), status) for each, status in zip(requests, statuses)
            }

    def close(self) -> None:
        while self._servers:
            with self._servers.popitem()[1] as server:
                server.kill()

    def _fork(self, python: str, device: Device, requests: list[TrialRequest]) -> list[int]:
        server = self._server(python, device)
        assert server.stdin and server.stdout
        try:
            os.write(server.stdin.fileno(), json.dumps(list(map(vars, requests))).encode() + b"\n")
            return list(json.loads(server.stdout.readline()))
        except (BrokenPipeError, ValueError):
            self.close()
            raise TorchcompatError("the process that runs cases ended: can torch be imported?") from None
        except BaseException:
            self.close()  # or the reply would be taken for the next trial's
            raise

    def _server(self, python: str, device: Device) -> subprocess.Popen[str]:
        if (python, device.kind) not in self._servers:
            self._servers[python, device.kind] = subprocess.Popen(
                child_command(python, trial_process.__name__, *[SIMULATED] * (device.kind == SIMULATED)),
                env={**_QUICK_FORKS, **_environment(device)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
        return self._servers[python, device.kind]


def _start_afresh(python: str, device: Device, requests: list[TrialRequest]) -> list[int]:
    processes = [
        subprocess.Popen(
            child_command(python, trial_process.__name__, json.dumps(vars(request))),
            env=_environment(device),
            cwd=request.scratch,
            stdin=subprocess.DEVNULL,
        )
        for request in requests
    ]
    try:
        return [process.wait() for process in processes]
    finally:
        for process in processes:
            process.kill()


def _trial(scratch: Path, status: int) -> Trial:
    if status == 0 and (scratch / RECORD).exists():
        return Trial(**json.loads((scratch / RECORD).read_text(encoding="utf-8")))
    output = scratch / trial_process.OUTPUT
    tail = output.read_text("utf-8", "replace")[-2000:] if output.exists() else ""
    return Trial(crash=describe_exit(status), traceback=tail)


def _environment(device: Device) -> dict[str, str]:
    hidden = HIDDEN_GPUS if device.computes_on_cpu else {}
    inherited = without_parent(os.environ)  # a trial simulates CUDA only where its own device says so
    return {**inherited, "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", **hidden}
