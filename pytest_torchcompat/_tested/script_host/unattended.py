"""Keeps a script from opening a window, and its trial runs out of the team's experiment tracker."""

from __future__ import annotations

import os
from typing import Any, Callable

from pytest_torchcompat._tested.intercept.import_hooks import once_imported
from pytest_torchcompat._tested.intercept.wrapping import wrap

Function = Callable[..., Any]
_UNSET = ("DISPLAY", "WAYLAND_DISPLAY", "MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI", "MLFLOW_RUN_ID")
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


def variables() -> dict[str, str]:
    return {**{name: value for name, value in os.environ.items() if name not in _UNSET}, **_SET}


def overrule_the_script() -> None:
    """What a script asks for in its code would beat those variables."""
    once_imported("matplotlib", lambda module: wrap(module, "use", lambda use, *_, **__: use("Agg")))
    once_imported("cv2", _without_windows)
    once_imported("wandb", _offline_wandb)
    once_imported("mlflow.tracking._tracking_service.utils", _local_mlflow)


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


def _local_mlflow(utilities: Any) -> None:
    """Every way to name a server passes through this function, which otherwise gives a local store."""

    def resolve(original: Function, tracking_uri: str | None = None) -> Any:
        uri = str(original(tracking_uri))
        is_local = uri.startswith(("file:", "sqlite:")) or not (":" in uri or uri == "databricks")
        return uri if is_local else f"sqlite:///{os.path.abspath('mlflow.db')}"

    wrap(utilities, "_resolve_tracking_uri", resolve)
