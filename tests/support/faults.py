"""Run a command in a child process that meets a fault at its Nth write step.

The steps are seen through Python's audit hooks, so the product has no test switches.
"""

import errno
import itertools
import os
import sys
import traceback

import pytest

from ga_memory.cli.main import run

KILLED = 77
_FAULT_NOT_REACHED = 78
_NEEDS_SPACE = {"open", "os.mkdir", "os.link", "os.rename"}
_WRITE_EVENTS = _NEEDS_SPACE | {"os.remove", "os.rmdir", "os.truncate", "os.chmod"}

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="faults are injected in a forked child")


def kill(event, arguments):
    os._exit(KILLED)


def full_disk(event, arguments):
    if event in _NEEDS_SPACE:
        raise OSError(errno.ENOSPC, "No space left on device")


def _is_write(event, arguments):
    if event == "open":
        path, _, flags = arguments
        return (
            not isinstance(path, int) and flags & (os.O_WRONLY | os.O_RDWR) and "__pycache__" not in str(path)
        )
    return event in _WRITE_EVENTS and "__pycache__" not in str(arguments[0])


def run_with_fault(arguments, step, fault, stdin=os.devnull):
    """Return the exit code, or None if the command has fewer write steps than `step`."""
    child = os.fork()
    if child:
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return None if code == _FAULT_NOT_REACHED else code
    steps = itertools.count()

    def hook(event, details):
        if _is_write(event, details) and next(steps) == step:
            fault(event, details)

    try:
        with open(stdin, encoding="utf-8") as sys.stdin:
            sys.addaudithook(hook)
            code = run([str(argument) for argument in arguments])
        os._exit(code if next(steps) > step else _FAULT_NOT_REACHED)
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
        os._exit(99)
