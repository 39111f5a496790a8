"""Beam search: flat_index / vocabulary_size used as an index

Beam search finds the beam of each best word by dividing its position by the vocabulary's size. Division of
integer tensors used to give integers. It now gives floats, and the error comes later, where they index.
"""

import torch

from pytest_torchcompat.corpus import Case, differs, raises, warns, works

DIVISION = "Integer division of tensors using div or / is "

CASE = Case(
    sources=[
        "https://github.com/dreamgonfly/transformer-pytorch/issues/2",
        "https://github.com/stanfordnlp/stanza/pull/406",
        "https://github.com/wenhuchen/KGPT/issues/6",
        "https://github.com/THUDM/KOBE/issues/36",
        "https://github.com/luo3300612/image-captioning-DLCT/issues/14",
        "https://github.com/huggingface/transformers/pull/18165",
        "https://github.com/zhangxuying1004/RSTNet/issues/29",
    ],
    fix='Divide with torch.div(flat_index, size, rounding_mode="floor"), or with //.',
    right=[10, 30],
    expect={
        "<1.5": works(),
        "==1.5": warns("UserWarning", DIVISION + "deprecated"),
        "==1.6": raises("RuntimeError", DIVISION + "no longer supported"),
        ">=1.7": raises("RuntimeError", r"index_select\(\): Expected dtype (int32 or )?int64 for index"),
    },
    false_fixes={
        "cast_the_quotient": {
            "<1.5": works(),
            "==1.5": warns("UserWarning", DIVISION + "deprecated"),
            "==1.6": raises("RuntimeError", DIVISION + "no longer supported"),
            ">=1.7": differs([10, 40]),
        }
    },
    reported=[
        r"tensors used as indices must be long, (int, )?byte or bool tensors",
        r"gather(_out_(cuda|cpu))?\(\): Expected dtype int64 for index",
        r"\"index_select_out_cuda_impl\" not implemented for 'Float'",
    ],
    clues=[
        r"[Bb]eam|prev_?[Kk]|prev_word_inds",
        r"alive_seq|gather_out_(cuda|cpu)\(\): Expected dtype int64",
        "index_select_out_cuda_impl",
    ],
    needs_clue=True,
    other_causes="Any float tensor used as an index gives the same error.",
)


def idiom(device):
    beams, best = torch.tensor([10, 20, 30], device=device), torch.tensor([7, 250], device=device)
    return beams.index_select(0, best / 100)  # <- here


def fix(device):
    beams, best = torch.tensor([10, 20, 30], device=device), torch.tensor([7, 250], device=device)
    return beams.index_select(0, best // 100)


def cast_the_quotient(device):
    """(a / b).long() passes through float32, which can round a large position up into the next beam."""
    beams, size = torch.tensor([10, 20, 30, 40], device=device), 2**24
    best = torch.tensor([7, 3 * size - 1], device=device)
    return beams.index_select(0, (best / size).long())  # <- here
