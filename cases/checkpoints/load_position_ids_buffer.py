"""A checkpoint with position_ids, loaded under another version of transformers

BERT, CLIP and their kin keep a constant buffer of positions. transformers saved it with the weights from
3.1, and stopped in 4.31, so load_state_dict() finds one key too many or too few. The case uses a small
module with that buffer, saved one way and loaded the other.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/huggingface/transformers/issues/25330",
        "https://github.com/huggingface/transformers/issues/24921",
        "https://github.com/gligen/GLIGEN/issues/67",
        "https://github.com/huggingface/transformers/issues/6882",
    ],
    fix="Delete the keys that end in position_ids before loading. If they are missing instead, copy them "
    "from the model's own state_dict(). They hold nothing that was learned.",
    right=[1.0, 1.0],
    expect={
        "<1.6": unavailable("keyword argument 'persistent'"),
        ">=1.6": raises(
            "RuntimeError",
            r"Unexpected key\(s\) in state_dict: (\"[\w.]*embeddings\.position_ids\",? ?){1,8}\.",
        ),
    },
    fix_works_on=">=1.6",
    reported=[r"Missing key\(s\) in state_dict: (\"[\w.]*embeddings\.position_ids\",? ?){1,8}\."],
    devices=["cpu"],
)


def build(persistent):
    model, embeddings = torch.nn.Module(), torch.nn.Module()
    embeddings.weight = torch.nn.Parameter(torch.ones(2))
    embeddings.register_buffer("position_ids", torch.arange(2), persistent=persistent)
    model.embeddings = embeddings
    return model


def idiom():
    state, model = build(persistent=True).state_dict(), build(persistent=False)
    model.load_state_dict(state)  # <- here
    return model.embeddings.weight.tolist()


def fix():
    state, model = build(persistent=True).state_dict(), build(persistent=False)
    model.load_state_dict({key: value for key, value in state.items() if not key.endswith("position_ids")})
    return model.embeddings.weight.tolist()
