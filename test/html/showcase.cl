// The kernels of the picture in the manual.
// kcheck-launch: ripple global=96,64 local=16,16 out=[6144]:uninit width=96
// kcheck-launch: blur global=96,64 local=16,16 in=&out out=[6144]:uninit width=96
// kcheck-launch: sum global=256 local=64 totals=[4] in=[256]:rand

kernel void ripple(global float *out, int width) {
    int x = get_global_id(0), y = get_global_id(1);
    float r = hypot(x - 40.f, y - 30.f);
    if (x < 84 || y < 52)
        out[y * width + x] = sin(r / 2) / sqrt(r);
}

kernel void blur(global float *out, global const float *in, int width) {
    int x = get_global_id(0), y = get_global_id(1);
    int i = y * width + x;
    float sum = in[i];
    for (int step = 1; step <= 3; step++)
        sum += in[i - step * width];
    out[i] = sum / 4;
}

kernel void sum(global float *totals, global const float *in) {
    local float part[64];
    int lid = get_local_id(0);
    part[lid] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int half_size = 32; half_size > 0; half_size /= 2)
        if (lid < half_size)
            part[lid] += part[lid + half_size];
    if (lid == 0) {
        totals[get_group_id(0)] = part[0];
        printf("group %d: %f\n", (int)get_group_id(0), part[0]);
    }
}
