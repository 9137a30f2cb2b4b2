// Values go round and round, so the search for a fixed point never ends. One work-item's iterations
// alone would take many minutes to reach the cap.
// kcheck-launch: settle global=256 local=256 values=[256]:iota
kernel void settle(global int *values)
{
    local int ring[256], changed;
    int lid = get_local_id(0), again;
    ring[lid] = values[lid];
    do { // expect: loop-cap
        if (lid == 0)
            changed = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        int next = ring[(lid + 1) % 256];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (next != ring[lid])
            atomic_or(&changed, 1);
        ring[lid] = next;
        barrier(CLK_LOCAL_MEM_FENCE);
        again = changed;
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (again);
    values[lid] = ring[lid];
}
