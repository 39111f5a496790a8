"""GradScaler's private _refresh_per_optimizer_state

Subclasses of the scaler import this function, and a pickled scaler refers to it. torch 2.3 moved the
scaler's code from torch.cuda.amp to torch.amp, and the old module does not pass this name on.
"""

from pytest_torchcompat.corpus import Case, raises, unavailable, works

MODULE = r"'torch\.cuda\.amp\.grad_scaler'"

CASE = Case(
    sources=[
        "https://github.com/learning-at-home/hivemind/issues/610",
        "https://github.com/lipzh5/ResearchProgress/issues/18",
    ],
    fix="Import it from torch.amp.grad_scaler where that exists. Open a checkpoint that holds a whole scaler "
    "on torch 2.2, and save scaler.state_dict() in its place.",
    right=["found_inf_per_device", "stage"],
    expect={
        "<1.6": unavailable(r"No module named 'torch\.cuda\.amp|_refresh_per_optimizer_state"),
        ">=1.6,<2.3": works(),
        ">=2.3": raises("ImportError", f"cannot import name '_refresh_per_optimizer_state' from {MODULE}"),
    },
    reported=[f"Can't get attribute '_refresh_per_optimizer_state' on <module {MODULE}"],
    fix_works_on=">=1.6",
    devices=["cpu"],
)


def idiom():
    from torch.cuda.amp.grad_scaler import _refresh_per_optimizer_state  # <- here

    return sorted(_refresh_per_optimizer_state())


def fix():
    try:
        from torch.amp.grad_scaler import _refresh_per_optimizer_state
    except ImportError:
        from torch.cuda.amp.grad_scaler import _refresh_per_optimizer_state

    return sorted(_refresh_per_optimizer_state())
