// The kernels of the picture in the manual.

kernel void ripple(global float *wave, int width) {
    int x = get_global_id(0), y = get_global_id(1);
    float r = hypot(x - 40.f, y - 30.f);
    if (x < 80 || y < 48)
        wave[y * width + x] = sin(r / 2) / sqrt(r);
}

kernel void blur(global float *out, global float *in, int width) {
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
    for (int gap = 32; gap > 0; gap /= 2)
        if (lid < gap)
            part[lid] += part[lid + gap];
    if (lid == 0) {
        totals[get_group_id(0)] = part[0];
        printf("group %d: %f\n", (int)get_group_id(0), part[0]);
    }
}

// kcheck-launch: ripple global=96,64 local=16,16 wave=[6144]:uninit width=96
// kcheck-launch: blur global=96,64 local=16,16 out=[6144]:uninit in=&wave width=96
// kcheck-launch: sum global=256 local=64 totals=[4] in=[256]:rand
