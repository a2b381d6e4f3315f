"""Every tool that the wheel puts on the PATH. It lies outside the package so that starting a tool imports no NumPy."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these two, and the tool would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "doppio", "bin", "doppio"), sys.argv)
