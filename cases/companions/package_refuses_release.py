"""A package that checks torch's release itself

Many packages leave torch out of their requirements, so that the user can choose a build. No installer then
sees that the two do not fit, and the package says so when it runs. The case has a list of releases like that
of StyleGAN2-ADA, which ends at 1.9.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/dvschultz/stylegan2-ada-pytorch/pull/25",
        "https://github.com/RangiLyu/nanodet/issues/121",
        "https://github.com/hbdat/cvpr22_cross_modal_pseudo_labeling/issues/5",
        "https://github.com/Trusted-AI/adversarial-robustness-toolbox/issues/2179",
        "https://github.com/tencent-ailab/IP-Adapter/issues/41",
        "https://github.com/Isi-dev/Google-Colab_Notebooks/issues/6",
        "https://github.com/Ry3nG/SA-LUT/issues/1",
        "https://github.com/Akegarasu/lora-scripts/issues/506",
        "https://github.com/deepspeedai/DeepSpeed/issues/4514",
        "https://github.com/lyuwenyu/RT-DETR/issues/562",
        "https://github.com/d8ahazard/sd_dreambooth_extension/issues/1034",
        "https://github.com/bigmb/Unet-Segmentation-Pytorch-Nest-of-Unets/issues/1",
    ],
    fix="Install the torch that the message names, or a release of the package that is as old as your torch. "
    "In your own code, look for the feature and not for the release.",
    right=True,
    expect={
        "<1.7": raises("RuntimeError", r"not supported on PyTorch [12]\.\d"),
        ">=1.7,<1.10": works(),
        ">=1.10": raises("RuntimeError", r"not supported on PyTorch [12]\.\d"),
    },
    reported=[
        "PyTorch installation may be too old",
        r"AssertionError.{0,20}assert torch(vision|audio)?\.__version__",
        "(Error|Exception): ?[^:]{0,120}[Rr]equires (Py)?[Tt]orch(vision|audio)? ?(version )?(>=?|<=?|"
        r"==)? ?v?[012]\.\d",
        r"[Pp]lease (upgrade|update) (your )?(to )?(Py)?[Tt]orch (to |>= ?)v?[12]\.\d",
        r"(requires|has requirement) torch[<=>!~][\w.+<=>!~,]{3,40}, "
        r"but you('ll)? have torch(?!.{300}|.{0,300}Error)",
        "The conflict is caused by:.{0,400}?depends on torch[<=>!~]",
        "Torch version is lower than",
        r"Not compatible Torch version [12]\.\d",
        "Please make sure torch(vision|audio)? version >=",
        "Incorrect version of torch(vision|audio)? installed",
        "(Py)?[Tt]orch [Vv]ersion is too old",
        r"needs (to work with )?(Py)?[Tt]orch (version )?(>=? )?[12]\.\d",
        r"tested to work with torch [12]\.\d|Torch version \S{1,30} has not been tested with",
        r"only (supported|available) (for|with|on|in) `?(Py)?[Tt]orch ?(version )?(>=?|==)? ?[12]\.\d",
        r"PyTorch [\d.]+ & CuDNN Compatibility Issue",
        "orch (version )?(must|should|needs to) be (at least|>=?|<=?|(greater|newer|higher|less|lower) than)",
        "(Error|Exception): [^:]{0,80}(Unsupported|[Ii]ncompatible) (Py)?[Tt]orch version",
        r"(Error|Exception): [^:]{0,120}(Py)?[Tt]orch (version )?(>=?|<=?) ?v?[12]\.\d",
    ],
    other_causes="The check is wrong, as when it compares versions as text, or another environment ran.",
    last_resort=True,
    devices=["cpu"],
)


def check_release():
    if not torch.__version__.startswith(("1.7.", "1.8.", "1.9.")):
        raise RuntimeError(f"custom_conv not supported on PyTorch {torch.__version__}")


def idiom():
    check_release()  # <- here
    return callable(torch.nn.functional.conv2d)


def fix():
    return callable(getattr(torch.nn.functional, "conv2d", None))
