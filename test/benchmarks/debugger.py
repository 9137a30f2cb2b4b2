"""The time to the debugger's prompt against that of a check, at four million work-items."""

import tempfile
from pathlib import Path

from growth import saved
from measure import bare

ITEMS = 1 << 22
ROUNDS = 3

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

# The last runs twice: once to find the group, and once to record it.
SOURCES = {
    "scale": SCALE.replace("#", str(ITEMS)),
    "reduction": REDUCTION,
    "filter": FILTER,
    "late finding": SCALE.replace("#", str(ITEMS - 1)),
}


def seconds(command: list[str | Path]) -> tuple[float, float]:
    """With empty caches, and then the fastest with full ones."""
    with tempfile.TemporaryDirectory() as cache:
        runs = [bare(command, {"XDG_CACHE_HOME": cache}, (0, 1)) for _ in range(1 + ROUNDS)]
    return runs[0].seconds, min(run.seconds for run in runs[1:])


def time_prompt(kcheck: Path) -> None:
    for name, source in SOURCES.items():
        with saved(source) as kernel:
            checks = seconds([kcheck, kernel])
            prompts = seconds([kcheck, "debug", "-batch", "-ex", "info locals", kernel])
        first, again = (
            f"{prompt:5.2f} s / {check:5.2f} s = {prompt / check:4.1f}x"
            for prompt, check in zip(prompts, checks, strict=True)
        )
        print(f"{name:14} first run {first}   again {again}")
