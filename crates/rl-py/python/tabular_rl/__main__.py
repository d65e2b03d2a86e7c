"""The `rl` command."""

import signal
import sys
from typing import NoReturn

from . import _engine


def main() -> NoReturn:
    """Run the command with the process's arguments."""
    # Python's own handler would wait until the command has finished.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_engine.command(["rl", *sys.argv[1:]], _engine.__file__))


if __name__ == "__main__":
    main()
