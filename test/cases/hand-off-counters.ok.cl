// Counters and flags that do tell a work-item that the others have been there.
// allow: possible-race
// kcheck-launch: last_group global=32 local=8 done={0} parts=[4] out=[8]
// kcheck-launch: last_ticket global=4 local=1 next={0} parts=[12] out={0} n=12
// kcheck-launch: climb global=4 local=1 visits=[4] sums=[8]
// kcheck-launch: chain global=32 local=8 next={0} ready={1,0,0,0,0} carries=[5] out=[32]
// kcheck-launch: semaphore global=4 local=1 users={0} total={0}
// kcheck-launch: list global=4 local=1 head={-1,0} values=[4] out=[4]
void arrive(volatile global uint *done, local int *is_last)
{
    *is_last = 0;
    if (atomic_inc(done) + 1 >= get_num_groups(0))
        *is_last = 1;
}

kernel void last_group(volatile global uint *done, global int *parts, global int *out)
{
    local int is_last;
    if (get_local_id(0) == 1)
        parts[get_group_id(0)] = 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        arrive(done, &is_last);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (!is_last)
        return;
    out[get_local_id(0)] = parts[get_local_id(0) % 4];
}

// Each group draws one number past the end, after all of its work.
kernel void last_ticket(volatile global int *next, global int *parts, global int *out, int n)
{
    int job;
    while ((job = atomic_inc(next)) < n) {
        parts[job] = job;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
    }
    if (job == n + get_num_groups(0) - 1)
        for (int i = 0; i < n; i++)
            *out += parts[i];
}

// The second child to come to a node of the tree sums it.
kernel void climb(volatile global int *visits, global int *sums)
{
    int node = 4 + get_global_id(0);
    sums[node] = node;
    while (node > 1) {
        node /= 2;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        if (atomic_xchg(visits + node, 1) == 0)
            break;
        sums[node] = sums[2 * node] + sums[2 * node + 1];
    }
}

kernel void chain(volatile global int *next, volatile global int *ready, global int *carries,
                  global int *out)
{
    local int tile;
    if (get_local_id(0) == 0) {
        tile = atomic_inc(next);
        while (!ready[tile])
            ;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    int carry = carries[tile];
    out[tile * 8 + get_local_id(0)] = carry;
    if (get_local_id(0) == 0) {
        carries[tile + 1] = carry + 8;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        atomic_xchg(ready + tile + 1, 1);
    }
}

kernel void semaphore(volatile global int *users, global int *total)
{
    while (atomic_inc(users) > 0)
        atomic_dec(users);
    *total += 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_dec(users);
}

kernel void list(volatile global int *head, global int *values, global int *out)
{
    int me = get_global_id(0);
    values[me] = 7;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    int former = atomic_xchg(head, me);
    out[me] = values[former < 0 ? me : former];
    if (atomic_inc(head + 1) == 3)
        atomic_xchg(head, -1);
}
