"""The command line. It parses options, calls the library and prints. No other package prints or exits.

`parser` assembles the commands in `commands/`, which share the option groups in `options/`. `output` writes results,
`diagnostics` shows log messages and progress, and `messages` rewrites the library's messages in terms of flags.

`--help` imports every module here, so anything that loads NumPy or Numba is imported inside a function, or through
the lazy attributes of `fastgraph`.
"""

import contextlib
import gc
import io
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence

import fastgraph as fg
from fastgraph.cli.diagnostics import show_diagnostics
from fastgraph.cli.messages import describe_error
from fastgraph.cli.options.paths import check_paths, normalize_paths
from fastgraph.cli.parser import USAGE_ERROR_STATUS, build_parser
from fastgraph.errors import InputError

_ERROR_STATUS = 1
# A shell reports 128 plus the signal number for a process that a signal ended.
_INTERRUPTED_STATUS = 130
_BROKEN_PIPE_STATUS = 141
_GC_ALLOCATION_THRESHOLD = 200_000


def run() -> int:
    """Run `main` as the entry point of a process, and return the exit status.

    Garbage collection is made rarer, because traversing Numba's many objects would slow start-up and exit.
    """
    gc.set_threshold(_GC_ALLOCATION_THRESHOLD)
    status = main()
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command in `arguments`, by default those of the process, and return the exit status."""
    parser = build_parser()
    args = parser.parse_args(arguments)
    if not args.command:
        parser.print_help(sys.stderr)
        return USAGE_ERROR_STATUS
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _run_command(args)
    except BrokenPipeError:
        # Python flushes standard output at exit, which would raise the same error again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE_STATUS
    except KeyboardInterrupt:
        print("fastgraph: interrupted", file=sys.stderr)
        return _INTERRUPTED_STATUS
    except (InputError, OSError, MemoryError, ImportError) as error:
        print(f"fastgraph: error: {describe_error(error)}", file=sys.stderr)
        return _ERROR_STATUS


def _run_command(args: Namespace) -> int:
    """Apply the general options, call the command's handler, and restore the state of the process."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(show_diagnostics(args.quiet))
        # SIGTERM raises KeyboardInterrupt as Ctrl-C does, so that temporary files are removed.
        previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
        stack.callback(signal.signal, signal.SIGTERM, previous_handler)
        normalize_paths(args)
        check_paths(args)
        fg.set_threads(args.threads)
        stack.callback(fg.set_threads, None)
        if args.scheduler:
            from fastgraph.execution.cluster import connect_to_scheduler

            args.client = stack.enter_context(contextlib.closing(connect_to_scheduler(args.scheduler)))
        status = args.handler(args)
        sys.stdout.flush()
    return status or 0
