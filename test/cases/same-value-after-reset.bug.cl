// A flag is cleared, and after a barrier raised by many; vectors overlap with equal lanes.
// kcheck-launch: raise global=8 local=8 in=[12]:iota out=[12] any=[1]
kernel void raise(global const float *in, global float *out, global int *any)
{
    local int found;
    int lid = get_local_id(0);
    if (lid == 0)
        found = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid & 1)
        found = 1; // expect: same-value-write
    barrier(CLK_LOCAL_MEM_FENCE);
    vstore4(vload4(0, in + lid), 0, out + lid); // expect: same-value-write
    if (lid == 0)
        *any = found;
}
