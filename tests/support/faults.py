"""Run a command in a child process that meets a fault at its Nth write step.

The steps are seen through Python's audit hooks, so the product has no test switches.
"""

import ctypes
import errno
import itertools
import os
import sys
import traceback

import pytest

from ga_memory.cli.main import run

KILLED = 77
CRASHED = 99
_FAULT_NOT_REACHED = 78
_NEEDS_SPACE = {"open", "os.mkdir", "os.link", "os.rename"}
_WRITE_EVENTS = _NEEDS_SPACE | {"os.remove", "os.rmdir", "os.truncate", "os.chmod"}

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="faults are injected in a forked child")


def kill(event, arguments):
    os._exit(KILLED)


def full_disk(event, arguments):
    """The disk stays full for whatever the command tries next, its clean-up included."""
    sys.addaudithook(_refuse_new_files)
    if event in _NEEDS_SPACE:
        raise OSError(errno.ENOSPC, "No space left on device")


def _refuse_new_files(event, arguments):
    creates = (
        event in ("open", "os.mkdir") and _is_write(event, arguments) and not os.path.lexists(arguments[0])
    )
    if creates or event == "os.link":
        raise OSError(errno.ENOSPC, "No space left on device")


def obey_permissions():
    """Root writes to read-only folders unless it gives up its capabilities, as Linux allows."""
    if os.geteuid() == 0:
        version_3, nothing = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(version_3, nothing) == 0


def _is_write(event, arguments):
    if event == "open":
        path, _, flags = arguments
        return (
            not isinstance(path, int) and flags & (os.O_WRONLY | os.O_RDWR) and "__pycache__" not in str(path)
        )
    return event in _WRITE_EVENTS and "__pycache__" not in str(arguments[0])


def start(arguments, *, stdin=os.devnull, prepare=lambda: None, exit_code=lambda code: code):
    """Run a command line in a forked child, and return its process id."""
    if child := os.fork():
        return child
    try:
        with open(stdin, encoding="utf-8") as sys.stdin:
            prepare()
            code = run([str(argument) for argument in arguments])
        os._exit(exit_code(code))
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
        os._exit(CRASHED)


def wait(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def run_with_fault(arguments, step, fault, stdin=os.devnull):
    """Return the exit code, or None if the command has fewer write steps than `step`."""
    steps = itertools.count()

    def hook(event, details):
        if _is_write(event, details) and next(steps) == step:
            fault(event, details)

    def exit_code(code):
        return code if next(steps) > step else _FAULT_NOT_REACHED

    code = wait(start(arguments, stdin=stdin, prepare=lambda: sys.addaudithook(hook), exit_code=exit_code))
    return None if code == _FAULT_NOT_REACHED else code
