"""Tells which parts of a command line are secrets: by the name before them, or by their shape.

A name is split into words. Some words, such as `password`, always name a secret. Others, such as `key` and
`token`, are everyday words in machine learning, so the word before them decides: `hf` says that it is a
secret, and `pad` that it is not. Where that word is unknown, the look of the value decides.
"""

from __future__ import annotations

import re
from typing import Iterator, Sequence

_SHAPES = re.compile(
    r"(?<![A-Za-z0-9])(?:"
    r"(?:hf|api_org|gh[pousr]|npm|gsk|r8|[sr]k_live|[sr]k_test)_[A-Za-z0-9]{20,}"
    r"|(?:github_pat_|wandb_v1_|glpat-|nvapi-|pypi-Ag|AIza|ya29\.)[\w-]{20,}"
    r"|sk-(?=[\w-]*[A-Za-z0-9]{16})[\w-]{20,}|xox[a-z]-[\w-]{10,}|A[KS]IA[A-Z0-9]{16}|dapi[0-9a-f]{32}"
    r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"
    r"|(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/[\w/-]+"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]+"
    r")"
)
# A name with its value in the same word: `--api-key=X`, or Hydra's `+db.password=X`.
_ASSIGNMENT = re.compile(r"[-+~]*([\w.@/-]+)=")
# The same within a longer word, such as a list of overrides, JSON, a header or the code after `-c`.
_INNER_NAME = re.compile(r"""(?<![\w.-])([\w.-]+)(?:\s*=\s*|["']\s*:\s*|:\s+)|[{,]\s*([\w.-]+):""")
_INNER_VALUE = re.compile(r""""([^"]+)"|'([^']+)'|(?:(?:Bearer|Basic|Token) +)?([^\s,;&)\]}"']+)""")
_OPTION = re.compile(r"--[\w.-]+(?:=.*)?|-[a-z_-]+(?:=.*)?|-[A-Z]", re.DOTALL)
# An option, or one of yacs's keys, whose value is the next word.
_TAKES_VALUE = re.compile(r"-[\w.-]+|\w+(?:\.\w+)+|[A-Z]+(?:_[A-Z]+)+")

# What a name says. These words name a secret wherever they stand, unless the last word is about it.
_PASSWORD = re.compile(r"passw(?:or)?d|passphrase|passcode")
_SECRET = re.compile(r"secrets?$|credentials?$|^(?:creds|authorization|bearer|webhook|cookies?|jwt|dsn)$")
_ABOUT_IT = re.compile(
    r"file|path|dir|folder|env|var|name|id|type|mode|len|length|size|dim|count|stdin|prompt|provider|backend"
)
# These name one only as the last word, and whether they do depends on the word before.
_NOUN = "key|token|pass|pwd|pw|pat|pin|auth"
_OF_A_SECRET = (
    "api|access|auth|oauth|secret|private|session|refresh|license|licence|signing|encryption|master|admin|"
    "account|client|service|app|bot|sas|ssh|db|user|login|hf|hub|huggingface|wandb|comet|neptune|mlflow|"
    "clearml|kaggle|openai|anthropic|aws|s3|azure|gcp|google|github|gh|gitlab|slack"
)
_OF_DATA = re.compile(
    r"sort|group|cache|primary|partition|public|metric|monitor|label|target|text|image|input|output|data|"
    r"pad|padding|eos|bos|eot|unk|sep|cls|mask|blank|special|start|end|stop|class|placeholder|initializer|"
    r"forward|backward|first|second|last"
)
_COUNT_OR_SWITCH = frozenset({"max", "min", "num", "n", "per", "no", "skip", "ask", "disable"})

# What a value says.
_NO_VALUE = re.compile(r"true|false|none|null|yes|no|on|off|", re.IGNORECASE)
_FILE = re.compile(
    r"(?:\.\.?|~)/.*|(?:/[a-z0-9_.-]+){2,}"
    r"|[\w./\\: -]+\.(?:pem|key|pub|crt|p12|json|txt|ya?ml|toml|ini|cfg|env|py)(?:::.*)?"
)
_NUMBER_OR_MARKUP = re.compile(r"-?[\d.]{1,6}|<.*>|\[.*\]|\W+")
_FIELD = re.compile(r"[A-Za-z][a-z]{0,15}(?:[_./-](?:[a-z]{1,15}|\d{1,2}))*")


def secret_places(words: Sequence[str]) -> Iterator[tuple[int, int, int]]:
    """For each secret the number of its word, and its start and end there. They may overlap."""
    name = ""  # that this word may be the value of
    for number, word in enumerate(words):
        is_option = bool(_OPTION.fullmatch(word))
        if name and not is_option and is_secret(name, word):
            yield number, 0, len(word)
            name = name if name.endswith("s") else ""  # `--api-keys A B`
            continue
        yield from ((number, start, end) for start, end in _places_within(word))
        is_module = number > 0 and words[number - 1] == "-m"
        name = word if _TAKES_VALUE.fullmatch(word) and not is_module else ""


def is_secret(name: str, value: str) -> bool:
    """`--hf-token` takes a secret, and `--pad-token`, `--max-tokens` and `--token-file` do not."""
    words, own = _words(name), _words(name.rpartition(".")[2])
    if not own or _NO_VALUE.fullmatch(value) or own[0] in _COUNT_OR_SWITCH or _ABOUT_IT.fullmatch(own[-1]):
        return False
    if any(map(_PASSWORD.search, own)):
        return True
    if _FILE.fullmatch(value):
        return False
    if any(map(_SECRET.search, own)) or words[-2:] == ["connection", "string"]:
        return True
    if len(own) > 1 and re.fullmatch(_OF_A_SECRET, words[-1]) and re.fullmatch(_NOUN, words[-2]):
        return True  # `--token-hf`
    noun = words[-1]
    before = words[-2] if len(words) > 1 else ""
    if re.fullmatch(_OF_A_SECRET, before):
        return bool(re.fullmatch(f"(?:{_NOUN})s?", noun))
    if not re.fullmatch(_NOUN, noun) or _OF_DATA.fullmatch(before) or "per" in own:
        return False
    # With an unknown word before it, the value decides: `--image-net-key jpg`, but `--acme-key 3fA9x`.
    is_ordinary = _NUMBER_OR_MARKUP.fullmatch(value) or (noun == "key" and _FIELD.fullmatch(value))
    return not (before and is_ordinary)


def _places_within(word: str) -> Iterator[tuple[int, int]]:
    at = 0
    for _ in range(2):  # `--set=db.password=X` has two names
        assignment = _ASSIGNMENT.match(word, at)
        at = assignment.end() if assignment else at
        if assignment and is_secret(assignment[1], word[at:]):
            yield at, len(word)
            return
    yield from (shape.span() for shape in _SHAPES.finditer(word))
    for name in _INNER_NAME.finditer(word):
        value = _INNER_VALUE.match(word, name.end())
        if value and value.lastindex and is_secret(name[1] or name[2], value[value.lastindex]):
            yield value.span(value.lastindex)


def _words(name: str) -> list[str]:
    """`hfToken`, `HF_TOKEN2`, `hftoken` and `hf-token-value` are all `hf` and `token`."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name).lower()
    spaced = re.sub(rf"({_OF_A_SECRET})(?=(?:{_NOUN})s?\d*(?![a-z]))", r"\1 ", spaced)
    return [word for word in re.findall(r"s3|[a-z]+", spaced) if word not in ("value", "str")]
