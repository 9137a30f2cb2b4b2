"""Kernels that the tests of several parts share. Those tests name their lines."""

REDUCTION = """
    // kcheck-launch: reduce global=32 local=16 in=[32]:iota(3) sums=[2]
    kernel void reduce(global const int *in, global int *sums) {
      local int tile[16];
      int lid = get_local_id(0);
      tile[lid] = in[get_global_id(0)];
      for (int step = 8; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < step)
          tile[lid] += tile[lid + step];
      }
      if (lid == 0)
        sums[get_group_id(0)] = tile[0];
    }
"""
