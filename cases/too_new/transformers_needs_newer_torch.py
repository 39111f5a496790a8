"""A recent transformers beside an older pinned torch

transformers does not depend on torch, so an installer pairs its newest release with any pinned torch. It
checks the version itself. Below its minimum it logs one line and carries on as if torch were not installed.
Earlier releases refuse only the attention that needs a newer torch. Some of 4.52 leave ALL_PARALLEL_STYLES
as None below torch 2.5, and fail when they build a model.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/XiaoxinHe/G-Retriever/issues/48",
        "https://github.com/jingyaogong/minimind/issues/588",
        "https://github.com/deepseek-ai/Janus/pull/230",
        "https://github.com/kijai/ComfyUI-Florence2/issues/48",
        "https://github.com/hiyouga/LlamaFactory/issues/8397",
        "https://github.com/unslothai/unsloth/issues/2671",
    ],
    fix="Upgrade torch to the release that the message names (2.5 for ALL_PARALLEL_STYLES), or pin a "
    "transformers of the same age as your torch. If the message is about SDPA, "
    'attn_implementation="eager" also avoids it.',
    right=[1, 1, 2],
    expect={
        "<2.1": raises("ImportError", "requires the PyTorch library but it was not found"),
        ">=2.1": works(),
    },
    reported=[
        r"Disabling PyTorch because PyTorch >= [\d.]+ is required but found",
        "PyTorch SDPA requirements in Transformers are not met",
        "ALL_PARALLEL_STYLES.{0,80}argument of type 'NoneType' is not iterable",
    ],
    clues=["Disabling PyTorch because|SDPA requirements in Transformers|ALL_PARALLEL_STYLES"],
    needs_clue=True,
    other_causes='Without the line "Disabling PyTorch", torch is usually not installed at all.',
    fix_works_on=">=1.11",
    devices=["cpu"],
    packages=["transformers==4.52.4"],
    fix_packages=["transformers==4.46.3"],
    cost=1,
)


SIZES = {"vocab_size": 2, "hidden_size": 2, "num_hidden_layers": 0, "num_attention_heads": 1}


def idiom():
    from transformers import BertConfig, BertModel

    model = BertModel(BertConfig(**SIZES))  # <- here
    return list(model(torch.tensor([[1]]))[0].shape)


def fix():
    """The same lines, with an older transformers."""
    from transformers import BertConfig, BertModel

    model = BertModel(BertConfig(**SIZES))
    return list(model(torch.tensor([[1]]))[0].shape)
