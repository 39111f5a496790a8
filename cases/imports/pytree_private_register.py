"""_register_pytree_node, with the leading underscore

Older releases of transformers and diffusers register their output classes this way when they are imported.
torch 2.2 added register_pytree_node and deprecated the old name, which still works.
"""

from pytest_torchcompat.corpus import Case, unavailable, warns, works

DEPRECATED = r"torch\.utils\._pytree\._register_pytree_node`? is deprecated"

CASE = Case(
    sources=[
        "https://github.com/huggingface/diffusers/issues/7000",
        "https://github.com/huggingface/transformers/pull/27804",
    ],
    fix="Upgrade the library that the warning points at. In your own code, call register_pytree_node "
    "where it exists.",
    right=[3],
    expect={
        "<1.8": unavailable("cannot import name '_pytree'"),
        ">=1.8,<2.2": works(),
        ">=2.2,<2.4": warns("UserWarning", DEPRECATED),
        ">=2.4": warns("FutureWarning", DEPRECATED),
    },
    fix_works_on=">=1.8",
    devices=["cpu"],
    written_as=["torch.utils._pytree._register_pytree_node(...)"],
)


class Output:
    def __init__(self, logits):
        self.logits = logits


def flatten(output):
    return [output.logits], None


def unflatten(leaves, context):
    return Output(*leaves)


def idiom():
    from torch.utils import _pytree as pytree

    pytree._register_pytree_node(Output, flatten, unflatten)  # <- here
    return pytree.tree_flatten(Output(3))[0]


def fix():
    from torch.utils import _pytree as pytree

    register = getattr(pytree, "register_pytree_node", None) or pytree._register_pytree_node
    register(Output, flatten, unflatten)
    return pytree.tree_flatten(Output(3))[0]
