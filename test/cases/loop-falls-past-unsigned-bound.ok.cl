// A signed counter falls by a step that never meets its unsigned bound, and ends below it.
// kcheck-launch: tiles global=4 local=4 out=[4] n=10001
kernel void tiles(global int *out, int n)
{
    int rounds = 0;
    for (int left = n; left >= get_local_size(0); left -= get_local_size(0)) {
        barrier(CLK_LOCAL_MEM_FENCE);
        rounds++;
    }
    out[get_global_id(0)] = rounds;
}
