"""Prints a Python's implementation, its version, and whether it is free-threaded."""

import json
import platform
import sysconfig

is_free_threaded = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
print(json.dumps([platform.python_implementation(), platform.python_version(), is_free_threaded]))
