"""An application that launches the kernels of several files, and tells of each as it goes.

It prints a line of JSON before each launch and one after it, so that a crash or a hang can be put
down to its kernel.
"""

import hashlib
import json
import signal
import sys
import warnings
from pathlib import Path

import pyopencl as cl
from host import Host

SECONDS_PER_STAGE = 120


def tell(kernel: str | None = None, digest: str | None = None) -> None:
    print(json.dumps({"kernel": kernel, "digest": digest}), flush=True)
    signal.alarm(SECONDS_PER_STAGE)


def launch(host: Host, line: str) -> None:
    name = line.split()[0]
    tell(name)
    first = len(host.buffers)
    prepared = host.prepare(line)
    cl.enqueue_nd_range_kernel(host.queue, *prepared)
    # What is left unwritten may hold anything.
    written = b"".join(host.read(b) for label, b in host.buffers[first:] if "fresh" not in label)
    tell(name, hashlib.sha256(written).hexdigest())


def main() -> None:
    warnings.simplefilter("ignore", cl.CompilerWarning)
    # Nothing is released: Oclgrind mistakes a new buffer for the last one at its address.
    hosts = []
    for path in sys.argv[1:]:
        tell()
        hosts.append(host := Host(Path(path).read_text()))
        for line in host.directives("launch"):
            try:
                launch(host, line)
            except cl.RuntimeError as error:
                # kcheck has cut a loop, after which the context is of no more use.
                if error.code != cl.status_code.OUT_OF_RESOURCES:
                    raise
                tell(line.split()[0], "cut")
                hosts.append(host := Host(host.source))


if __name__ == "__main__":
    main()
