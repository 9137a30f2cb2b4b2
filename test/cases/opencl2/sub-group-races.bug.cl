// A sub-group barrier orders only its own sub-group, only the memory that it fences, and only
// what lies on either side of it.
// kcheck-options: -cl-std=CL2.0
// kcheck-launch: across global=128 local=128 out=[128]
// kcheck-launch: wrong_fence global=64 local=64 out=[64]
// kcheck-launch: one_too_few global=64 local=64 out=[64]
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
kernel void across(global int *out)
{
    local int tile[128];
    int lid = get_local_id(0);
    tile[lid] = lid; // expect: data-race
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[lid] = tile[127 - lid]; // expect: data-race
}

kernel void wrong_fence(global int *out)
{
    local int tile[64];
    int lid = get_local_id(0);
    tile[lid] = lid; // expect: data-race
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
    out[lid] = tile[lid ^ 1]; // expect: data-race
}

kernel void one_too_few(global int *out)
{
    local int tile[64];
    int lid = get_local_id(0);
    tile[lid] = lid;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[lid] = tile[lid ^ 1]; // expect: data-race
    tile[lid] = 0; // expect: data-race
}
