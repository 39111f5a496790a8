"""Follows a difference through two traces, to learn whether it is what parts the losses. Pure.

A tensor is known by the checksum of its bytes. Whatever a call makes from a tensor that carries the
difference carries it too. Indexing is not traced, so a tensor that differs and that no recorded call has made
may carry it or not.
"""

from __future__ import annotations

from pytest_torchcompat._driver.checks.values.devices import has_written_settings
from pytest_torchcompat._driver.checks.values.tolerance import Gap, gap, number_gap, tolerance_of
from pytest_torchcompat._shared.wire.trace import VALUE, Call, Trace

REACHES, DOES_NOT_REACH, MAY_REACH = "reaches", "does not reach", "may reach"


def way_to_loss(source: Call, old: Trace, new: Trace, step: int) -> str:
    """Whether all that differs in the model's calls, up to the loss of that step, comes from the source."""
    partners = {call.key: call for call in old.calls}
    made = {checksum for call in new.calls for checksum in checksums(new, call.outputs)}
    carrying = checksums(new, source.outputs)
    unknown: set[int] = set()
    answer, reached_in = DOES_NOT_REACH, step
    for call in new.calls[new.calls.index(source) + 1 :]:
        partner = partners.get(call.key)
        if call.step >= step or call.step > reached_in:  # from then on the parameters carry it
            break
        if call.role != VALUE:
            continue
        differing = _differing_inputs(partner, call, old, new) if partner else set()
        unknown |= differing - made
        given = checksums(new, call.inputs)
        has_other_numbers = partner is not None and _has_other_numbers(partner, call)
        is_typed = partner is not None and has_other_numbers and has_written_settings(partner, call)
        if is_typed or differing - carrying - unknown:  # a difference from elsewhere
            if call.is_tracked:
                return DOES_NOT_REACH
        elif given & (unknown - carrying) or has_other_numbers:
            unknown |= checksums(new, call.outputs)
            if call.is_tracked:
                answer, reached_in = MAY_REACH, call.step
        elif given & carrying:
            carrying |= checksums(new, call.outputs)
            if call.is_tracked and answer != MAY_REACH:
                answer, reached_in = REACHES, call.step
    return answer


def checksums(trace: Trace, positions: list[int | None]) -> set[int]:
    return {trace.fingerprints[at].checksum for at in positions if at is not None}


def _differing_inputs(partner: Call, call: Call, old: Trace, new: Trace) -> set[int]:
    found = set()
    for at_old, at_new in zip(partner.inputs, call.inputs, strict=False):
        if at_old is not None and at_new is not None:
            first, second = old.fingerprints[at_old], new.fingerprints[at_new]
            if gap(first, second, tolerance_of([first]))[0] > Gap.ROUNDING:
                found.add(second.checksum)
    return found


def _has_other_numbers(partner: Call, call: Call) -> bool:
    names = partner.settings.keys() & call.settings.keys()
    return any(number_gap(partner.settings[name], call.settings[name]) > Gap.ROUNDING for name in names)
