"""Prints the folders that imports search."""

import json
import sys

print("\n" + json.dumps(sys.path[1:]))
