"""The time to the debugger's prompt against that of a check, at four million work-items."""

import tempfile
from pathlib import Path

from growth import saved
from measure import Command, bare

ITEMS = 1 << 22
ROUNDS = 5

SCALE = f"""
// kcheck-launch: k global={ITEMS} local=256 in=[{ITEMS}]:rand out=[#]
kernel void k(global const float *in, global float *out) {{
  int i = get_global_id(0);
  out[i] = 2 * in[i];
}}
"""

REDUCTION = f"""
// kcheck-launch: k global={ITEMS} local=256 in=[{ITEMS}]:rand sums=[{ITEMS // 256}]
kernel void k(global const float *in, global float *sums) {{
  local float tile[256];
  int lid = get_local_id(0);
  tile[lid] = in[get_global_id(0)];
  for (int step = 128; step > 0; step /= 2) {{
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < step)
      tile[lid] += tile[lid + step];
  }}
  if (lid == 0)
    sums[get_group_id(0)] = tile[0];
}}
"""

FILTER = f"""
// kcheck-launch: k global={ITEMS} local=256 in=[{ITEMS + 64}]:rand out=[{ITEMS}]
kernel void k(global const float *in, global float *out) {{
  int i = get_global_id(0);
  float sum = 0;
  for (int j = 0; j < 64; j++)
    sum += in[i + j];
  out[i] = sum;
}}
"""

# The last two run twice: once to find the group, and once to record it.
CASES: dict[str, tuple[str, list[str]]] = {
    "scale": (SCALE.replace("#", str(ITEMS)), []),
    "reduction": (REDUCTION, []),
    "filter": (FILTER, []),
    "late finding": (SCALE.replace("#", str(ITEMS - 1)), []),
    "late --when": (REDUCTION, ["--when=13:get_group_id(0) == 9000"]),
}


def seconds(commands: list[Command]) -> list[tuple[float, ...]]:
    """Each command's times, taken in turns. The first is with empty caches."""
    with tempfile.TemporaryDirectory() as folder:
        rounds = [
            [
                bare(command, {"XDG_CACHE_HOME": f"{folder}/{index}"}, (0, 1)).seconds
                for index, command in enumerate(commands)
            ]
            for _ in range(1 + ROUNDS)
        ]
    return list(zip(*rounds, strict=True))


def ratio(prompt: float, check: float) -> str:
    return f"{prompt:5.2f} s / {check:5.2f} s = {prompt / check:4.1f}x"


def time_prompt(kcheck: Path) -> None:
    for name, (source, options) in CASES.items():
        with saved(source) as kernel:
            debug: Command = [kcheck, "debug", "-batch", "-ex", "info locals", *options, kernel]
            prompts, checks = seconds([debug, [kcheck, kernel]])
        first, again = ratio(prompts[0], checks[0]), ratio(min(prompts[1:]), min(checks[1:]))
        print(f"{name:14} first run {first}   again {again}")
