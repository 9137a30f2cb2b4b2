// The last group is smaller than the others, and the kernel takes it for a whole one.
// kcheck-options: -cl-std=CL2.0
// kcheck-launch: reverse global=20 local=8 out=[20] in=[20]:iota
// kcheck-launch: fold global=20 local=8 out=[20]
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void reverse(global half *out, global const half *in)
{
    size_t end = (get_group_id(0) + 1) * get_enqueued_local_size(0);
    out[get_global_id(0)] = in[end - 1 - get_local_id(0)]; // expect: out-of-bounds
}

kernel void fold(global int *out)
{
    size_t l = get_local_id(0);
    out[get_group_id(0) * get_local_size(0) + l] = work_group_reduce_add(1); // expect: data-race
}
