// A checked access has the type and the meaning of the access itself: small integers pick their own
// overloads, and casts to vectors stay casts.
// kcheck-launch: types global=8 local=4 bytes=[8]:rand(255) shorts=[8]:rand(30000) v=[8]:iota out=[8] wide=[8]
typedef enum { OFF, ON } Mode;
typedef struct { float4 at; Mode mode; } Probe;

float4 twice(float4 v) { return 2 * v; }

kernel void types(global uchar *bytes, global short *shorts, global float4 *v, global uint *out, global float4 *wide)
{
    size_t i = get_global_id(0);
    uint r = rotate(bytes[i], bytes[i]) + clz(shorts[i]) + as_char(bytes[i]++);
    r += add_sat(bytes[i] += 200, (uchar)100) + sizeof(bytes[i]) + popcount(shorts[i] = -1);
    Probe probes[2] = {{(float4)(1), ON}, {(float4)v[i].y, OFF}};
    Probe chosen = probes[i & 1];
    wide[i] = (float4)bytes[i] + (float4)(v[i].x) + (float4)twice(v[i]).z + chosen.at;
    wide[i].lo += (float2)(v[i].w, shorts[i]);
    wide[i].hi.y = (float4)(bytes[i])[i & 3] + v[i][i & 3];
    wide[i][i & 3] -= 1;
    (wide + i)->zx = v[i].xx;
    out[i] = r + probes[~i & 1].mode + as_uint(v[i].x);
}
