"""What may differ between two devices' traces, and where a project's branch on the device parts them."""

from __future__ import annotations

from typing import Any

from pytest_torchcompat._driver.checks.values.tolerance import Gap, gap, is_inexact, tolerance_of
from pytest_torchcompat._shared.wire.trace import Call, Fingerprint, Trace

# On its own device a tensor is given back as it is, with whatever gradient it required.
_TRANSFERS = ("to", "type", "type_as", "as_tensor", "asarray")


def levelled(old: Trace, new: Trace) -> tuple[Trace, Trace]:
    def without_transfers(trace: Trace) -> Trace:
        calls = [
            call._replace(tracked_inputs=(), tracked_outputs=()) if call.op in _TRANSFERS else call
            for call in trace.calls
        ]
        return trace._replace(calls=calls)

    return _at_one_precision(without_transfers(old), without_transfers(new))


def _at_one_precision(old: Trace, new: Trace) -> tuple[Trace, Trace]:
    """Where one device computes in a coarser dtype, as under autocast, that one sets every tolerance."""
    partners = {call.key: call for call in old.calls}
    pairs = (
        (old.fingerprints[first], new.fingerprints[second])
        for call in new.calls
        if (partner := partners.get(call.key))
        for first, second in zip(partner.inputs + partner.outputs, call.inputs + call.outputs, strict=False)
        if first is not None and second is not None
    )
    unlike = [
        each
        for pair in pairs
        if pair[0].dtype != pair[1].dtype and all(map(is_inexact, pair))
        for each in pair
    ]
    if not unlike:
        return old, new
    coarsest = max(unlike, key=lambda each: tolerance_of([each]))

    def coarsened(each: Fingerprint) -> Fingerprint:
        is_finer = is_inexact(each) and tolerance_of([each]) <= tolerance_of([coarsest])
        return each._replace(dtype=coarsest.dtype) if is_finer else each

    return (
        old._replace(fingerprints=list(map(coarsened, old.fingerprints))),
        new._replace(fingerprints=list(map(coarsened, new.fingerprints))),
    )


def has_written_settings(old: Call, new: Call) -> bool:
    """Whether the arguments that differ look typed, as `"cuda"` or `0.5` do, and not computed."""

    def is_written(value: Any) -> bool:
        if isinstance(value, str):
            return not value.isdigit()  # digits are a checksum
        return bool(round(value, 6) == value)

    pairs = [(old.settings[name], new.settings[name]) for name in old.settings.keys() & new.settings.keys()]
    return all(is_written(first) and is_written(second) for first, second in pairs if first != second)


def parting(
    old: Trace, new: Trace, partner: Call, call: Call, has_rounded: bool
) -> tuple[Call, str, Fingerprint, Fingerprint] | None:
    """For the first call whose tensors differ: the call that made them so, what differs, and both tensors."""
    if len(partner.inputs) != len(call.inputs):
        return None
    own_calls = [_unpaired(*each) for each in ((new, old, call), (old, new, partner))]
    if all(any(each.stream for each in calls) for calls in own_calls):  # each may have its own generator
        return None
    for at_old, at_new in zip(partner.inputs, call.inputs, strict=True):
        if at_old is None or at_new is None:
            continue
        first, second = old.fingerprints[at_old], new.fingerprints[at_new]
        size, what = gap(first, second, tolerance_of([first, second]))
        if size <= Gap.ROUNDING:
            continue
        makers = [_maker(new, call, second), _maker(old, partner, first)]
        for maker, unpaired in zip(makers, own_calls, strict=True):
            if maker in unpaired and maker:
                return maker, what, first, second
        # Indexing is not traced, so the first line that sees its result has to stand for it.
        if not all(makers) and what in ("value", "NaN") and not has_rounded:
            return call, what, first, second
    return None


def _unpaired(trace: Trace, other: Trace, until: Call) -> list[Call]:
    shared = {call.key for call in other.calls}
    return [call for call in trace.calls[: trace.calls.index(until)] if call.key not in shared]


def _maker(trace: Trace, user: Call, tensor: Fingerprint) -> Call | None:
    """By its bytes, which a view of another shape keeps."""

    def has(positions: list[int | None]) -> bool:
        return any(at is not None and trace.fingerprints[at].checksum == tensor.checksum for at in positions)

    earlier = trace.calls[: trace.calls.index(user)]
    return next((call for call in reversed(earlier) if has(call.outputs) and not has(call.inputs)), None)
