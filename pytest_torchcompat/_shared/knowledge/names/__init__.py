"""Which series have each module, name and keyword of torch, torchvision and torchaudio.

It tells a name that this release lacks from one that no release has, which is a typo.

    torch.fx/                    a module
    torch.nn.SiLU                a module's attribute
    torch:Tensor.nansum          a class's attribute; `torch:Tensor.()` is the class itself
    torch:load().mmap            a keyword; `torch:load().()` is the signature itself
    aten:argsort().stable        a keyword of a built-in function
    torch.load().mmap            a keyword again, of the one function at that path

After such a path, `#2` says that it takes two arguments by position, `*` and `**` that it takes any, and
`!` that it only raises an error.
"""

PACKAGES = ("torch", "torchvision", "torchaudio")
MODULE = "/"
CALL = "()"
POSITIONS, ANY_POSITIONS, ANY_KEYWORDS, STUB = "#", "*", "**", "!"
