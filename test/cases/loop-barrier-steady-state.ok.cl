// Barrier loops whose conditions look stuck for thousands of rounds, and which do end.
// kcheck-launch: rounds global=2 local=2 out=[2] n=5000
kernel void rounds(global int *out, int n)
{
    int busy = 1, done = 0;
    while (busy) {
        barrier(CLK_LOCAL_MEM_FENCE);
        busy = ++done < n;
    }
    for (busy = 1; busy;) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (--done == 0)
            busy = 0;
    }
    while (n) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (++done == n)
            break;
    }
    out[get_global_id(0)] = done;
}
