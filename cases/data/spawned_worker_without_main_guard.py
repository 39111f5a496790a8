"""A script that iterates a DataLoader with workers at its top level

On Windows and macOS each worker is spawned, and imports the script again. It reaches the same loop and tries
to start workers of its own, which Python refuses. The loader then reports that its worker has died. The case
runs a script that chooses that start method, and looks for the refusal in its output.
"""

import subprocess
import sys
from pathlib import Path

from pytest_torchcompat.corpus import Case, differs

CASE = Case(
    sources=[
        "https://github.com/pytorch/tutorials/issues/1661",
        "https://github.com/patrickloeber/pytorch-chatbot/issues/2",
        "https://github.com/pyg-team/pytorch_geometric/issues/3363",
    ],
    fix='Put the training code under `if __name__ == "__main__":`, or pass num_workers=0.',
    right="finished",
    expect={"*": differs("refused")},
    reported=["An attempt has been made to start a new process before the current process has finished"],
    clues=[r"dataloader\.py|DataLoader"],
    needs_clue=True,
    devices=["cpu"],
    cost=4,
)

SCRIPT = """\
import multiprocessing
from torch.utils.data import DataLoader

def train():
    multiprocessing.set_start_method("spawn", force=True)
    list(DataLoader(range(2), num_workers=1))

"""


def outcome_of_script(ending):
    Path("train.py").write_text(SCRIPT + ending)
    done = subprocess.run([sys.executable, "train.py"], capture_output=True, text=True, timeout=120)
    if "finished its bootstrapping phase" in done.stderr:
        return "refused"
    return done.stderr if done.returncode else "finished"


def idiom():
    return outcome_of_script("train()")  # <- here


def fix():
    return outcome_of_script('if __name__ == "__main__":\n    train()')
