"""A program that holds up every write to some files, until the driver has had its turn.

It reads a JSON list of paths, and answers with those that it could not take a lease on. After that each line
that it prints lists the files that someone is about to write. A line in reply lets them go on.
"""

import fcntl
import json
import os
import resource
import select
import signal
import sys


def _lease(path: str) -> int | None:
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return None
    try:
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError:
        os.close(descriptor)
        return None
    return descriptor


def main() -> None:
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    signals, alarm = os.pipe2(os.O_NONBLOCK)
    signal.signal(signal.SIGIO, lambda *_: None)
    signal.set_wakeup_fd(alarm)
    leases = {path: _lease(path) for path in json.loads(sys.stdin.readline())}
    print(json.dumps([path for path, lease in leases.items() if lease is None]), flush=True)
    held = {path: lease for path, lease in leases.items() if lease is not None}
    while sys.stdin not in select.select([sys.stdin, signals], [], [])[0]:
        os.read(signals, 4096)
        wanted = [
            path for path, lease in held.items() if fcntl.fcntl(lease, fcntl.F_GETLEASE) == fcntl.F_UNLCK
        ]
        print(json.dumps(wanted), flush=True)
        sys.stdin.readline()
        for path in wanted:
            os.close(held.pop(path))


if __name__ == "__main__":
    main()
