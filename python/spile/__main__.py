"""`python -m spile` runs the `spile` executable."""

import os
import signal
import sys
from typing import NoReturn


def run_command() -> NoReturn:
    package = os.path.dirname(__file__)
    if sys.platform == "win32":
        import subprocess

        # Windows cannot replace a process. Both receive Ctrl-C, and the command sets the exit status.
        for number in (signal.SIGINT, signal.SIGBREAK):
            signal.signal(number, lambda *_: None)
        sys.exit(subprocess.call([os.path.join(package, "spile.exe"), *sys.argv[1:]]))
    # Python ignores these signals, and exec would preserve that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    executable = os.path.join(package, "bin", "spile")
    os.execv(executable, [executable, *sys.argv[1:]])


if __name__ == "__main__":
    run_command()
