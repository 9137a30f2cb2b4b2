// One index serves every access, so whether items keep apart depends on the launch alone.
// kcheck-launch: rows global=4,4 local=2,2 out=[16] pitch=4
// kcheck-launch: rows global=4,4 local=2,2 out=[16] pitch=3
// kcheck-launch: wraps global=8 local=2 out=[2] stride=0x40000000
kernel void rows(global int *out, int pitch)
{
    int x = get_global_id(0), y = get_global_id(1);
    out[y * pitch + x] += y; // expect: data-race
}

kernel void wraps(global int *out, uint stride)
{
    uint i = get_global_id(0) * stride;
    if (i == 0)
        out[i] = get_global_id(0); // expect: data-race
}
