// Each sub-group scans its own slice behind sub-group barriers, in local and in global memory.
// kcheck-options: -cl-std=CL2.0
// kcheck-launch: scan global=128 local=64 data=[128]:iota out=[128] fence=2
// kcheck-launch: other global=16 local=8 out=[16]
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
void step(uint flags) { sub_group_barrier(flags); }

kernel void scan(global int *data, global int *out, uint fence)
{
    local int sums[64];
    int lid = get_local_id(0), lane = get_sub_group_local_id(), size = get_sub_group_size();
    int i = get_global_id(0);
    sums[lid] = data[i];
    for (int span = 1; span < size; span *= 2) {
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        int left = lane >= span ? sums[lid - span] : 0;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        sums[lid] += left;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    data[i] = sums[63 - lid];
    step(fence);
    out[i] = data[i - lane + (lane + 1) % size];
}

kernel void other(global int *out)
{
    local int tile[8];
    tile[get_local_id(0)] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[7 - get_local_id(0)];
}
