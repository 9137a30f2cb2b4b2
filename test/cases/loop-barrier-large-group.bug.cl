// A scan whose step starts at 0, in groups so large that reaching the cap would take minutes.
// kcheck-launch: scan global=2048 local=1024 data=[2048]:iota part=[1024]
kernel void scan(global int *data, local int *part)
{
    int lid = get_local_id(0);
    part[lid] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int gap = 0; gap < get_local_size(0); gap *= 2) { // expect: loop-cap
        int before = lid >= gap ? part[lid - gap] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        part[lid] += before;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    data[get_global_id(0)] = part[lid];
}
