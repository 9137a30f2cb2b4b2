// Both accesses are spelt `out[i]`, but `i` moves in between.
// kcheck-launch: pairs global=8 local=4 out=[9]
kernel void pairs(global int *out)
{
    int i = get_global_id(0);
    out[i] = 1; // expect: data-race
    i++;
    out[i] = 2; // expect: data-race
}
