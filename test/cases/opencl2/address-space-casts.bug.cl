// `to_private` and its kin keep a pointer's object, and read their argument like any other.
// kcheck-options: -cl-std=CL2.0
// kcheck-launch: fill global=4 local=4 out=[4]:uninit sums=[4] n=2
void put(int *to, int space)
{
    if (space == 3)
        *to_private(to) = 1;
    else if (space == 2)
        *to_local(to) = 1;
    else
        *to_global(to) = 1;
}

kernel void fill(global int *out, global int *sums, int n)
{
    local int tile[4];
    int i = get_local_id(0), own;
    put(out + i, 1);
    put(tile + i, 2);
    put(&own, 3);
    sums[i] = out[i] + tile[i] + own;
    int *both[] = {out, sums};
    sums[i] += to_global(both[n]) != 0; // expect: out-of-bounds
}
