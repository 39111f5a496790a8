"""Pairs the calls of two traces of one test, and says which of them changed by their own doing."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pytest_torchcompat._driver.checks.values.devices import has_written_settings, levelled, parting
from pytest_torchcompat._driver.checks.values.tolerance import (
    Gap,
    gap,
    is_inexact,
    is_same_size,
    tolerance_of,
)
from pytest_torchcompat._shared.location import Location
from pytest_torchcompat._shared.text import words
from pytest_torchcompat._shared.wire.trace import (
    ENCLOSING,
    GRADIENT,
    PRESENCE,
    VALUE,
    Call,
    Fingerprint,
    Trace,
)

SAME, ROUNDED, FREE, CHANGED, SUSPECT, FOLLOWS, UNEXPLAINED, UNPAIRED = (
    "same", "rounded", "free", "changed", "suspect", "follows", "unexplained", "unpaired",
)  # fmt: skip
# Mathematics leaves the signs, the basis or the pivots of these open, but not their size.
_FREE_BASIS = words(
    "eig symeig linalg_eig linalg_eigh linalg_eigvals svd linalg_svd svd_lowrank pca_lowrank lobpcg qr "
    "linalg_qr geqrf lu linalg_lu linalg_lu_factor linalg_lu_factor_ex linalg_ldl_factor "
    "linalg_ldl_factor_ex orthogonal_"
)
# Which of their outputs is a sorted spectrum, of which nothing is open.
_SPECTRUM = {"symeig": 0, "linalg_eigh": 0, "svd": 1, "linalg_svd": 1}
# These magnify rounding by their matrix's condition, which has no bound.
_SOLVERS = words(
    "inverse pinverse linalg_inv linalg_inv_ex linalg_pinv linalg_tensorinv solve linalg_solve "
    "linalg_solve_ex triangular_solve linalg_solve_triangular linalg_tensorsolve lu_solve linalg_lu_solve "
    "linalg_ldl_solve lstsq linalg_lstsq cholesky linalg_cholesky linalg_cholesky_ex cholesky_solve "
    "cholesky_inverse det logdet slogdet linalg_det linalg_slogdet matrix_exp linalg_matrix_exp "
    "matrix_power linalg_matrix_power matrix_rank linalg_matrix_rank linalg_cond"
)


@dataclass(frozen=True)
class Comparison:
    """SUSPECT is a gross change from inputs that differ by rounding, which a steep function may explain."""

    call: Call
    verdict: str
    what: str = ""
    old: str = ""
    new: str = ""
    is_slight: bool = field(default=False, kw_only=True)  # inputs differ by little more than rounding


def compare_traces(old: Trace, new: Trace, is_across_devices: bool = False) -> Iterator[Comparison]:
    old, new = levelled(old, new) if is_across_devices else (old, new)
    partners = {call.key: call for call in old.calls}
    made = {call.key for call in new.calls}
    yield from (Comparison(call, UNPAIRED) for call in old.calls if call.key not in made)
    left_open: set[tuple[Location, str, str]] = set()
    has_diverged = is_explained = has_rounded = False
    shifted_stream: Comparison | None = None
    for call in new.calls:
        partner = partners.get(call.key)
        if partner is None:
            yield Comparison(call, UNPAIRED)
            continue
        before, after = _Side(partner, old), _Side(call, new)
        agreement = _agreement(before, after)
        if partner.stream and call.stream and partner.stream[0] != call.stream[0]:
            agreement = Gap.GROSS
            if shifted_stream:  # it matters only now that something draws again
                yield shifted_stream
                has_diverged, is_explained, shifted_stream = True, True, None
        if call.role == ENCLOSING and is_explained:  # by a call inside it, or by one before
            continue
        # Across devices it is the project's own branches that are in question, and not only torch's calls.
        is_first_parting = agreement > Gap.ROUNDING and not (has_diverged or call.stream or partner.stream)
        if is_across_devices and is_first_parting and call.role not in (GRADIENT, PRESENCE):
            of_tensors = _tensor_agreement(before, after)
            if of_tensors <= Gap.ROUNDING and (not has_rounded or has_written_settings(partner, call)):
                agreement = of_tensors
            elif source := parting(old, new, partner, call, has_rounded):
                culprit, what, *tensors = source
                yield Comparison(culprit, CHANGED, what, *(_show(each, what) for each in tensors))
                has_diverged = is_explained = True
        if agreement > Gap.ROUNDING or (agreement and has_diverged):
            if retyped := _other_dtype(before, after):
                yield retyped
            elif has_diverged or call.role == PRESENCE:
                yield Comparison(call, FOLLOWS)
            else:
                is_slight = agreement == Gap.REAL and _agreement(before, after, 10) <= Gap.ROUNDING
                yield Comparison(call, UNEXPLAINED, is_slight=is_slight)
            has_diverged = has_diverged or call.role != PRESENCE
            continue
        found = _judge(before, after, is_exact=agreement == Gap.NONE)
        # The gradient through a tie or a sign goes the way that the forward call chose.
        forward = (call.location, call.op, call.occurrence.partition(".")[0])
        if found.verdict == FREE:
            left_open.add(forward)
        elif call.role == GRADIENT and forward in left_open and found.verdict in (CHANGED, SUSPECT):
            found = Comparison(call, FREE)
        if found.verdict in (SAME, ROUNDED) and partner.stream[1:] != call.stream[1:] and call.role == VALUE:
            shifted_stream = Comparison(
                call, CHANGED, "random stream", "the same result", "leaves other draws"
            )
        has_rounded = has_rounded or bool(agreement) or found.verdict == ROUNDED
        is_explained = is_explained or found.verdict in (FREE, CHANGED, SUSPECT)
        has_diverged = has_diverged or is_explained
        yield found


class _Side:
    def __init__(self, call: Call, trace: Trace) -> None:
        self.call = call
        self.inputs, self.outputs = (
            [None if at is None else trace.fingerprints[at] for at in positions]
            for positions in (call.inputs, call.outputs)
        )
        self.picked = None if call.picked is None else trace.fingerprints[call.picked]


def _agreement(old: _Side, new: _Side, share: float = 0.1) -> Gap:
    """How far apart the inputs are, by that share of the tolerance for results."""
    names = old.call.settings.keys() & new.call.settings.keys()
    gaps = [_number_gap(old.call.settings[name], new.call.settings[name]) for name in names]
    return max([_tensor_agreement(old, new, share), *gaps])


def _tensor_agreement(old: _Side, new: _Side, share: float = 0.1) -> Gap:
    if len(old.inputs) != len(new.inputs):
        return Gap.GROSS
    worst = Gap.NONE
    for at, (first, second) in enumerate(zip(old.inputs, new.inputs, strict=True)):
        size = gap(first, second, tolerance_of([first]) * share)[0]
        # A backward pass is linear in the gradient that enters, so rounding there is not magnified.
        if not (size == Gap.ROUNDING and at >= new.call.operands):
            worst = max(worst, size)
    return worst


def _other_dtype(old: _Side, new: _Side) -> Comparison | None:
    """A result's dtype does not depend on the inputs' values, so it can be compared after they differ."""
    inputs, outputs = (
        [[each.dtype if each else "None" for each in listed] for listed in pair]
        for pair in ((old.inputs, new.inputs), (old.outputs, new.outputs))
    )
    has_same_arguments = inputs[0] and inputs[0] == inputs[1] and old.call.settings == new.call.settings
    if new.call.role != VALUE or not has_same_arguments or len(outputs[0]) != len(outputs[1]):
        return None
    changed = (pair for pair in zip(*outputs, strict=True) if pair[0] != pair[1])
    return next((Comparison(new.call, CHANGED, "dtype", *pair) for pair in changed), None)


def _number_gap(old: Any, new: Any) -> Gap:
    if old == new or str(old) == str(new):
        return Gap.NONE
    are_floats = isinstance(old, float) and isinstance(new, float)
    return Gap.ROUNDING if are_floats and math.isclose(old, new, rel_tol=1e-5) else Gap.GROSS


def _judge(old: _Side, new: _Side, is_exact: bool) -> Comparison:
    call = new.call
    if call.role == PRESENCE:
        shown = ["None" if side.outputs[0] is None else "a tensor" for side in (old, new)]
        return Comparison(call, SAME if shown[0] == shown[1] else CHANGED, GRADIENT, *shown)
    (given, was), (also_given, now) = (side.call.tracked.partition(">")[::2] for side in (old, new))
    if call.role == VALUE and given == also_given and was != now and len(was) == len(now):
        shown = ["required" if "1" in each else "not required" for each in (was, now)]
        return Comparison(call, CHANGED, GRADIENT, *shown)
    if len(old.outputs) != len(new.outputs):
        return Comparison(call, CHANGED, "number of outputs", str(len(old.outputs)), str(len(new.outputs)))
    if old.outputs == new.outputs:
        return Comparison(call, SAME)
    tolerance = tolerance_of([*new.inputs, *new.outputs])
    leading = new.inputs[call.operands :] if call.role == GRADIENT else new.inputs
    scale = next((each.norm for each in leading if each and is_inexact(each)), 0)
    pairs = list(zip(old.outputs, new.outputs, strict=True))
    judged = [(*gap(first, second, tolerance, scale), first, second) for first, second in pairs]
    size, what, first, second = max(judged, key=lambda each: each[0])
    if size <= Gap.ROUNDING:
        return Comparison(call, ROUNDED if size else SAME)
    changed = [at for at, each in enumerate(judged) if each[0] > Gap.ROUNDING]
    is_about_values = what in ("value", "NaN")
    if what == "value" and call.role == VALUE and _is_left_open(old, new, changed, is_exact):
        return Comparison(call, FREE)
    if old.picked and new.picked:  # indices have no scale, so their elements say how far off they are
        size = max(size, gap(old.picked, new.picked, tolerance)[0])
    needs_gross = not is_exact or call.role == ENCLOSING or call.op in _SOLVERS or call.op in _FREE_BASIS
    if needs_gross and size < Gap.GROSS:
        return Comparison(call, FREE if is_exact else FOLLOWS)
    shown = [_show(each, what) for each in (first, second)]
    if is_about_values:
        what = call.role if call.role not in (VALUE, ENCLOSING) else "random stream" if call.stream else what
    return Comparison(call, SUSPECT if is_about_values and not is_exact else CHANGED, what, *shown)


def _is_left_open(old: _Side, new: _Side, changed: list[int], is_exact: bool) -> bool:
    """Whether both results are right. `changed` are the positions of the outputs that differ."""
    op = new.call.op
    if op in _FREE_BASIS:
        pairs = [(old.outputs[at], new.outputs[at]) for at in changed]
        return _SPECTRUM.get(op) not in changed and all(is_same_size(*pair) for pair in pairs)
    if old.picked and new.picked and changed == [len(new.outputs) - 1]:
        distance = gap(old.picked, new.picked, tolerance_of([new.picked]))[0]
        return (
            distance <= (Gap.NONE if is_exact else Gap.ROUNDING) or old.picked.numbers == new.picked.numbers
        )
    return False


def _show(fingerprint: Fingerprint | None, what: str) -> str:
    if fingerprint is None:
        return "None"
    if what in ("dtype", "shape"):
        return str(getattr(fingerprint, what))
    if not fingerprint.preview.endswith("...]"):
        return fingerprint.preview
    return f"{fingerprint.preview}, norm {fingerprint.norm:.5g}" + ", not all finite" * bool(
        fingerprint.holes
    )
