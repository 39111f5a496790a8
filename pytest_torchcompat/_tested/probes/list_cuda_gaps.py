"""Prints the integer dtypes that an operator takes on the CPU and not on CUDA, by torch's own OpInfo tables.

For other dtypes the tables depend on the GPU that is present, and so are wrong where there is none.
"""

from __future__ import annotations

import importlib
import json
import sys
import warnings


def main() -> None:
    warnings.simplefilter("ignore")
    sys.path += sys.argv[2:]  # what the tables import
    table = importlib.import_module("torch.testing._internal.common_methods_invocations").op_db
    lacking: dict[str, set[str]] = {}
    plain = {operator.name for operator in table if not operator.variant_test_name}
    for operator in table:
        if operator.name in plain and operator.variant_test_name:
            continue
        gaps = {*operator.supported_dtypes("cpu")} - {*operator.supported_dtypes("cuda")}
        dtypes = {
            str(each).partition(".")[2] for each in gaps if not (each.is_floating_point or each.is_complex)
        }
        call = operator.name.replace("nn.functional.", "").replace(".", "_")  # as the function names itself
        lacking[call] = lacking.get(call, dtypes) & dtypes  # what any variant takes is no gap
    print("\n" + json.dumps([f"{call}.{dtype}" for call, dtypes in lacking.items() for dtype in dtypes]))
