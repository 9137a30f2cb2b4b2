#include "window.h"

// kcheck-launch: smooth global=8 out=[8] in=[8]:iota count=8
kernel void smooth(global int *out, global const int *in, int count)
{
    int i = get_global_id(0);
    int next = i + REACH; // Wrong on purpose: it should be min(i + REACH, count - 1).
    out[i] = (in[i] + in[next]) / 2;
}
