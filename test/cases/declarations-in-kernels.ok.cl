// What a kernel may declare: its own types, constant tables, local memory, and names like kcheck's.
// kcheck-launch: outer global=8 local=4 out=[8]
kernel void inner(global int *out);
inline int kc_twice(int kc) { return 2 * kc; }
int later(const int *values, int n);

__attribute__((reqd_work_group_size(4, 1, 1))) kernel void outer(global int *out)
{
    typedef int number;
    enum { ROWS = 2 };
    const int columns = 2;
    constant number weights[ROWS * columns] = {3, 5, 7, ROWS + columns};
    constant char greeting[] = "kernel";
    struct Cell { int key; struct { short low, high; } halves; };
    local struct Cell cells[4], spare;
    global int *local shared_pointer;
    enum { BYTES = sizeof cells };
    int lid = get_local_id(0), copy[sizeof cells / sizeof *cells] = {1, 2, 3, 4};
    struct Cell mine = {weights[lid], {lid, greeting[lid]}}, *own = &mine;
    cells[lid] = *own;
    if (lid == 0) {
        spare.key = __func__[0] + BYTES;
        shared_pointer = out + 4 * get_group_id(0);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    shared_pointer[lid] = kc_twice(cells[3 - lid].halves.high) + spare.key + later(copy, lid);
    inner(out);
}

int later(const int *values, int n) { return values[n] + "wxyz"[n] + (int[]){9, 8, 7, 6}[n]; }

kernel void inner(global int *out)
{
    constant int weights[2] = {100, 200};
    out[get_global_id(0)] += weights[get_local_id(0) & 1];
}
