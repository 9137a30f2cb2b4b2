"""The start of an application whose kernels spin until it lets them go."""

# `words` lie in the host's memory, which a CPU device shares. A kernel sets `words[1]` once it
# runs, and spins while `words[0]` is 0.
HOST = """
import threading

def connect():
    global context, queue, program, shared, words
    context = cl.Context(context.devices)
    queue = cl.CommandQueue(context)
    program = build(open("kernel.cl").read())
    shared = cl.Buffer(context, cl.mem_flags.ALLOC_HOST_PTR, 16)
    words, _ = cl.enqueue_map_buffer(queue, shared, cl.map_flags.WRITE, 0, (4,), np.int32)

def launch(name="spin", items=1):
    words[:] = 0
    event = cl.Kernel(program, name)(queue, (items,), (items,), shared)
    queue.flush()
    return event

def once_running(action, delay):
    def wait():
        while not words[1]:
            time.sleep(0.01)
        time.sleep(delay)
        action()
    threading.Thread(target=wait, daemon=True).start()

def end_kernel():
    words[0] = 1

connect()
"""
