// Variables at program scope keep their values from launch to launch, and may point to each other.
// kcheck-options: -cl-std=CL3.0
// kcheck-launch: fill global=16 local=4
// kcheck-launch: advance global=1
// kcheck-launch: drain global=12 local=4 out=[12]
global int table[16];
int scale = 3;
global int *global cursor = table + 2;
static struct { int steps; global int *origin; } state = {1, table};

int next_ticket(void)
{
    static global int last = 40;
    return ++last;
}

kernel void fill(void) { table[get_global_id(0)] = scale * get_global_id(0); }

kernel void advance(void)
{
    cursor += ++state.steps;
    scale = next_ticket() + next_ticket();
}

kernel void drain(global int *out)
{
    size_t i = get_global_id(0);
    out[i] = cursor[i] + state.origin[15 - i] + scale;
}
