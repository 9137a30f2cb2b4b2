// Every one of many groups repeats a barrier for ever. All must stop once the first is capped.
// kcheck-launch: settle global=40000 local=4 out=[40000]
void exchange(local int *flag, int lid)
{
    if (lid == 0)
        *flag = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
}

kernel void settle(global int *out)
{
    local int changed;
    int rounds = 0, again;
    do { // expect: loop-cap
        exchange(&changed, get_local_id(0));
        again = changed;
        barrier(CLK_LOCAL_MEM_FENCE);
        rounds++;
    } while (again);
    out[get_global_id(0)] = rounds;
}
