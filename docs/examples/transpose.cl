// kcheck-launch: transpose global=64,16 local=32,8 in=[4096]:iota out=[4096] n=64
#ifndef PITCH
#define PITCH 32
#endif

kernel void transpose(global const float *in, global float *out, int n)
{
    local float tile[32][PITCH];
    int x = get_local_id(0), left = get_group_id(0) * 32, top = get_group_id(1) * 32;
    for (int y = get_local_id(1); y < 32; y += 8)
        tile[y][x] = in[(top + y) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int y = get_local_id(1); y < 32; y += 8)
        out[(left + y) * n + top + x] = tile[x][y];
}
