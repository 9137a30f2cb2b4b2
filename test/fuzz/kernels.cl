// What the fuzzers need a manifest of: every kind of argument and every kind of site.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef struct { char tag; float3 at; int near[3]; union { short s; double d; } either; } Body;
typedef struct {} Empty;

kernel void values(int i, uchar4 v, float3 f, double d, Body body) {}
kernel void buffers(global int *a, global float3 *b, constant Body *c, local ulong *room) {}
kernel void bytes(global void *a, global half *b, global Empty *c) {}
kernel void images(read_only image2d_t a, write_only image3d_t b, sampler_t how) {}
__attribute__((reqd_work_group_size(4, 2, 1))) kernel void sized(void) {}

#define AT(p, i) (p)[i]
constant int table[2][3] = {{1, 2, 3}};
void elsewhere(global int *p);

int helper(global int *p, local int *tile, int n) {
    if (n < 0)
        return 0;
    tile[n] = AT(p, n) / n;
    barrier(CLK_LOCAL_MEM_FENCE);
    return tile[n + 1];
}

kernel void sites(global int *p, global Body *bodies, global float4 *v, global void *raw,
                  global Empty *none, local int *room, constant char *format,
                  read_only image2d_t from, write_only image3d_t to, int n) {
    local int tile[4][8];
    local Body shared;
    int own[5], unset, i = get_global_id(0);
    own[i] = table[i][n] + bodies[i].near[n];
    shared = bodies[n];
    for (uint k = n; k >= 0; k--) {
        tile[i][k] += helper(p, room, k) + helper(p + 1, tile[0], i);
        if (i == k)
            break;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
    for (float x = 0; x != v[0].x && p + i != 0; x += 0.1f)
        v[i].y = vload4(i, (global float *)raw).x;
again:
    if (atomic_cmpxchg(p, 0, 1))
        goto again;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (i > 2)
        unset = atomic_inc(p + 2);
    *(global long *)(size_t)p = unset + own[n] + ((int2)(i) % (int2)(n, 1)).x;
    none[i] = none[n];
    event_t copy = async_work_group_copy(room, p, n, 0);
    wait_group_events(1, &copy);
    write_imagef(to, (int4)(i), read_imagef(from, (int2)(i, n)));
    if (i < n && work_group_any(i))
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    assert(n > 0);
    elsewhere(p);
    printf("%d %5.2f %v4hlf %s %p %c\n", i, 0.5f, v[0], "text", p, 'c');
    printf(format, (char)i, (ulong)n, (half)1, (short3)(1), (double2)(2), "text");
}
