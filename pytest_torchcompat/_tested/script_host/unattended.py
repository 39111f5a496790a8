"""Lets a script run with nobody there: it opens no window, and its tracker needs no server."""

from __future__ import annotations

import os
import re
from typing import Any, Callable

from pytest_torchcompat._shared.hosts import ANY_HOST, host_and_port, is_among
from pytest_torchcompat._shared.wire.plan import Plan
from pytest_torchcompat._tested.intercept.import_hooks import once_imported
from pytest_torchcompat._tested.intercept.wrapping import wrap

Function = Callable[..., Any]
_SCREENS = ("DISPLAY", "WAYLAND_DISPLAY")
_OF_MLFLOW = ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI", "MLFLOW_RUN_ID")
_BEFORE_A_PATH = re.compile(r"^(sqlite:///|file://|file:|)(?=/)")
_SET = {
    "MPLBACKEND": "Agg",
    "QT_QPA_PLATFORM": "offscreen",
    "SDL_VIDEODRIVER": "dummy",
    "BROWSER": "true",  # the program that does nothing
    "WANDB_MODE": "offline",
    "COMET_START_ONLINE": "0",
    "NEPTUNE_MODE": "offline",
    "CLEARML_OFFLINE_MODE": "1",
    "SWANLAB_MODE": "offline",
    "DVC_STUDIO_OFFLINE": "true",
}


def variables(upload_hosts: list[str]) -> dict[str, str]:
    keeps_mlflow = _may_upload(os.environ.get("MLFLOW_TRACKING_URI", ""), upload_hosts)
    unset = _SCREENS if keeps_mlflow else _SCREENS + _OF_MLFLOW
    return {**{name: value for name, value in os.environ.items() if name not in unset}, **_SET}


def overrule_the_script(plan: Plan) -> None:
    """What a script asks for in its code would beat those variables."""
    once_imported("matplotlib", lambda module: wrap(module, "use", lambda use, *_, **__: use("Agg")))
    once_imported("cv2", _without_windows)
    once_imported("wandb", _offline_wandb)
    once_imported("mlflow.tracking._tracking_service.utils", lambda module: _local_mlflow(module, plan))


def _without_windows(cv2: Any) -> None:
    for name in ("imshow", "namedWindow", "moveWindow", "resizeWindow", "destroyWindow", "destroyAllWindows"):
        wrap(cv2, name, lambda *_, **__: None)
    wrap(cv2, "waitKey", lambda *_, **__: -1)


def _offline_wandb(wandb: Any) -> None:
    def init(original: Function, *arguments: Any, **keywords: Any) -> Any:
        mode = "disabled" if keywords.get("mode") == "disabled" else "offline"
        return original(*arguments, **{**keywords, "mode": mode})

    wrap(wandb, "init", init)
    wrap(wandb, "login", lambda *_, **__: True)


def _local_mlflow(utilities: Any, plan: Plan) -> None:
    """Every way to name a server passes through this function, which otherwise gives a local store."""

    def resolve(original: Function, tracking_uri: str | None = None) -> Any:
        uri = str(original(tracking_uri))
        if (
            plan.prefix and os.path.dirname(plan.prefix) not in uri
        ):  # a store at its real path would be refused
            uri = _BEFORE_A_PATH.sub(lambda match: match[0] + plan.prefix, uri)
        is_local = uri.startswith(("file:", "sqlite:")) or not (":" in uri or uri == "databricks")
        return (
            uri
            if is_local or _may_upload(uri, plan.upload_hosts)
            else f"sqlite:///{os.path.abspath('mlflow.db')}"
        )

    wrap(utilities, "_resolve_tracking_uri", resolve)


def _may_upload(uri: str, upload_hosts: list[str]) -> bool:
    """Only where the user has named the host. `*` is how they run on a system with no guard."""
    return uri.startswith("http") and is_among(*host_and_port(uri), {*upload_hosts} - {ANY_HOST})
