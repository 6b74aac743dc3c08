"""The `jsonvec` command, which is the Rust command line run in this process."""

import signal
import sys

from jsonvec import _native


def main() -> int:
    """Runs the command and returns its exit status."""
    # The command cleans up after Ctrl-C itself. Python's handler would add a traceback. A signal that the parent
    # process ignored stays ignored.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["jsonvec", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
