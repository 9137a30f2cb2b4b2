// One item leaves the ends of neighbouring arrays in local memory, and the others step back from them.
// kcheck-launch: tops global=8 local=8 out=[8]
kernel void tops(global int *out)
{
    local int a[32], b[32], c[32];
    local int *local ends[3];
    int lid = get_local_id(0);
    a[31 - lid] = b[31 - lid] = c[31 - lid] = lid + 1;
    if (lid == 0) {
        ends[0] = a + 32;
        ends[1] = b + 32;
        ends[2] = c + 32;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[lid] = ends[lid % 3][-1 - lid];
}
