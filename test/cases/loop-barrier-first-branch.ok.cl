// A loop with barriers starts with a branch that differs between work-items, and not between rounds.
// kcheck-launch: row_sums global=16 local=8 out=[16] in=[18]:iota width=6 rows=3
kernel void row_sums(global int *out, global const int *in, int width, int rows)
{
    local int row[6];
    int lane = get_local_id(0), sum = 0;
    for (int start = 0; start < width * rows; start += width) {
        if (lane < width)
            row[lane] = in[start + lane];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 6; k++)
            sum += row[k] * lane;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = sum;
}
