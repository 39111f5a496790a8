"""What a case may declare that an idiom does."""

from __future__ import annotations

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Expectation:
    kind: str
    classes: tuple[str, ...] = ()  # exact names of exceptions, warnings or signals
    pattern: str = ""
    value: object = None
    warning: Expectation | None = None

    def matches(self, class_name: str, message: str) -> bool:
        return (not self.classes or class_name in self.classes) and bool(
            re.search(self.pattern, " ".join(message.split()))
        )

    def __str__(self) -> str:
        if self.kind == "differs":
            return f"differs: {self.value!r}" + (f", and {self.warning}" if self.warning else "")
        matching = f"matching {self.pattern!r}" if self.pattern else ""
        return " ".join(filter(None, [self.kind, " or ".join(self.classes), matching]))


def works() -> Expectation:
    """Gives the right value, with no warning."""
    return Expectation("works")


def warns(category: str, pattern: str) -> Expectation:
    """Gives the right value, with this warning. Write `A|B` for either class."""
    return Expectation("warns", tuple(category.split("|")), pattern)


def raises(error: str, pattern: str) -> Expectation:
    """Raises exactly this class at the marked line. Write `A|B` for either class."""
    return Expectation("raises", tuple(error.split("|")), pattern)


def differs(value: object, warning: Expectation | None = None) -> Expectation:
    """Gives this value, which is not the right one: silently, unless a warning is named."""
    return Expectation("differs", value=value, warning=warning)


def crashes(signals: str) -> Expectation:
    """Ends the process with this signal, such as `SIGSEGV` or `SIGABRT|SIGFPE`."""
    return Expectation("crashes", tuple(signals.split("|")))


def unavailable(pattern: str) -> Expectation:
    """Cannot be tried, because something that it needs is absent and says so with this message."""
    return Expectation("unavailable", pattern=pattern)


def undefined() -> Expectation:
    """Undefined behaviour. What happens is recorded, and the case is skipped, not passed."""
    return Expectation("undefined")
