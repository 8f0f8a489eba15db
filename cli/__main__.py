"""The `refledger` program as a process. It is short and owns its interpreter, so it can spare itself some work."""

import gc
import io
import os
import sys
from typing import NoReturn

_SETTINGS = {
    "OPENBLAS_NUM_THREADS": "1",
    "PYDANTIC_DISABLE_PLUGINS": "__all__",
    # Memory is dearest when it is first touched, above all in a virtual machine. So polars gives back at once
    # what it frees, and numpy takes small pages, which can be those same ones.
    "_RJEM_MALLOC_CONF": "dirty_decay_ms:0,muzzy_decay_ms:0",
    "NUMPY_MADVISE_HUGEPAGE": "0",
}


def main() -> NoReturn:
    gc.disable()  # commands make few cycles
    for name, value in _SETTINGS.items():
        os.environ.setdefault(name, value)
    bytes(31 << 20)  # once glibc has freed a block this large, it reuses smaller ones and does not map each anew
    streams = list(filter(None, (sys.stdout, sys.stderr)))
    for stream in streams:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")

    from .commands import Exit
    from .main import run

    try:
        code = run(sys.argv[1:])
        for stream in streams:
            stream.flush()
    except BrokenPipeError:
        code = Exit.BAD_INPUT
    os._exit(code)  # every file is closed by now, and taking the modules apart would only cost time


if __name__ == "__main__":
    main()
