// The labels name what the switch itself declares.
// kcheck-launch: turn global=4 local=4 out=[4] modes=[4]
kernel void turn(global int *out, global int *modes)
{
    local int tile[4];
    int i = get_local_id(0);
    modes[i] = -1;
    switch (modes[i]) {
        enum { REVERSE = -1, CLEAR };
    case REVERSE:
        tile[i] = i;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = tile[3 - i];
        break;
    case CLEAR ... CLEAR + 2:
        out[i] = 0;
    }
}
