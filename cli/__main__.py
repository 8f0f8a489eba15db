"""The `refledger` program as a process. It is short and owns its interpreter, so it can spare itself some work."""

import gc
import io
import os
import sys
from typing import NoReturn


def main() -> NoReturn:
    gc.disable()  # commands make few cycles
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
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
