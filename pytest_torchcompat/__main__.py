"""The `torchcompat` command's entry point, which any Python that installs the plugin can read."""

import sys

DRIVER_PYTHON = (3, 10)


def main() -> int:
    if sys.version_info < DRIVER_PYTHON:
        print(
            "torchcompat: the command needs Python 3.10 or later. Install it there and pass this "
            f"interpreter as a target: torchcompat run --torch {sys.executable}",
            file=sys.stderr,
        )
        return 2
    from pytest_torchcompat._driver.cli import run_command

    return run_command(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
