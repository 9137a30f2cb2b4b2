#!/usr/bin/python3
"""Runs large jobs of CLBlast, clFFT or OpenCV on data that is on the device already.

Prints JSON with each job's fastest round, from enqueue to finish, and a digest of its result.
"""

import ctypes
import hashlib
import json
import math
import os
import sys
import time
from collections.abc import Callable, Iterator
from ctypes import byref, c_float, c_size_t, c_void_p
from functools import partial
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array as arrays

ROUNDS = 5  # The first builds.
Job = tuple[str, Callable[[], Any]]  # Which waits for the device, and gives something with get().
random = np.random.RandomState(1)


def open_queue() -> cl.CommandQueue:
    return cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))


def handle(thing: Any) -> c_void_p:
    return c_void_p(thing.int_ptr)


def floats(queue: cl.CommandQueue, count: int) -> Any:
    return arrays.to_device(queue, random.rand(count).astype(np.float32))


def call(function: Any, *arguments: object) -> None:
    if status := function(*arguments):
        sys.exit(f"{function.__name__} failed with {status}")


def clblast() -> Iterator[Job]:
    library, queue = ctypes.CDLL("libclblast.so.1"), open_queue()
    row_major, as_stored = 101, 111

    def multiply(n: int, matrices: list[Any]) -> Any:
        a, b, c = ((handle(each.data), c_size_t(0), c_size_t(n)) for each in matrices)
        shape = row_major, as_stored, as_stored, *[c_size_t(n)] * 3
        operands = c_float(1), *a, *b, c_float(0), *c
        call(library.CLBlastSgemm, *shape, *operands, byref(handle(queue)), None)
        queue.finish()
        return matrices[2]

    for n in 500, 1024:  # It has other kernels for small matrices.
        yield f"sgemm {n}", partial(multiply, n, [floats(queue, n * n) for _ in range(3)])


def clfft() -> Iterator[Job]:
    library, queue = ctypes.CDLL("libclFFT.so.2"), open_queue()
    out_of_place, forward = 2, -1
    queues = 1, byref(handle(queue))
    call(library.clfftSetup, None)

    def transform(plan: c_size_t, signal: Any, spectrum: Any) -> Any:
        buffers = byref(handle(signal.data)), byref(handle(spectrum.data)), None
        call(library.clfftEnqueueTransform, plan, forward, *queues, 0, None, None, *buffers)
        queue.finish()
        return spectrum

    for name, shape, batch in ("1024 by 1024", (1024, 1024), 1), ("1024 of 1024", (1024,), 1024):
        plan, lengths = c_size_t(), (c_size_t * len(shape))(*shape)
        context = handle(queue.context)
        call(library.clfftCreateDefaultPlan, byref(plan), context, len(shape), lengths)
        call(library.clfftSetResultLocation, plan, out_of_place)
        call(library.clfftSetPlanBatchSize, plan, c_size_t(batch))
        call(library.clfftBakePlan, plan, *queues, None, None)
        count = 2 * batch * math.prod(shape)
        yield f"fft {name}", partial(transform, plan, floats(queue, count), floats(queue, count))
    call(library.clfftTeardown)


def opencv() -> Iterator[Job]:
    os.environ.setdefault("OPENCV_OPENCL_DEVICE", ":CPU:0")
    import cv2

    assert cv2.ocl.useOpenCL()
    pixels = random.randint(0, 255, (2160, 3840, 3), np.uint8)
    colour, grey = cv2.UMat(pixels), cv2.UMat(pixels[:, :, 0].copy())

    def finished(apply: Callable[[], Any]) -> Any:
        image = apply()
        cv2.ocl.finish()
        return image

    filters: dict[str, Callable[[], Any]] = {
        "grey": lambda: cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY),
        "gauss": lambda: cv2.GaussianBlur(grey, (5, 5), 1),
        "sobel": lambda: cv2.Sobel(grey, cv2.CV_16S, 1, 0),
        "median": lambda: cv2.medianBlur(grey, 3),
        "erode": lambda: cv2.erode(grey, np.ones((3, 3), np.uint8)),
        "resize": lambda: cv2.resize(colour, (1600, 900)),
    }
    for name, apply in filters.items():
        yield f"{name} 4K", partial(finished, apply)


def measure(job: Callable[[], Any]) -> dict[str, object]:
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return {"seconds": min(times), "digest": hashlib.sha256(result.get().tobytes()).hexdigest()}


if __name__ == "__main__":
    jobs = {"clblast": clblast, "clfft": clfft, "opencv": opencv}[sys.argv[1]]
    print(json.dumps({name: measure(job) for name, job in jobs()}))
