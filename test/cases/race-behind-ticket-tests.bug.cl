// Tests of a ticket that let several work-items through, with nothing that gives a turn back.
// kcheck-launch: overflow global=8 local=1 next={0} out=[64] total={0}
// kcheck-launch: later_jobs global=8 local=1 next={0} out=[64] total={0}
// kcheck-launch: even_jobs global=8 local=1 next={0} total={0}
// kcheck-launch: short_tail global=8 local=1 next={0} out=[64] n=12
// kcheck-launch: push global=8 local=1 top={0} out=[16]
// kcheck-launch: two_counters global=8 local=1 counters=[2] out=[64]
// kcheck-launch: two_members global=8 local=1 queue=[1] out=[64]
// kcheck-launch: ranges global=8 local=1 counters=[2] out=[80]
kernel void overflow(volatile global int *next, global int *out, global int *total)
{
    for (int turn = 0; turn < 2; turn++) {
        int slot = atomic_inc(next);
        if (slot >= 4)
            *total += 1; // expect: data-race
        else
            out[slot] = 1;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
    }
}

kernel void later_jobs(volatile global int *next, global int *out, global int *total)
{
    for (int turn = 0; turn < 2; turn++) {
        int job = atomic_inc(next);
        out[job] = 1;
        if (job >= 2)
            *total += job; // expect: data-race
        mem_fence(CLK_GLOBAL_MEM_FENCE);
    }
}

kernel void even_jobs(volatile global int *next, global int *total)
{
    for (int turn = 0; turn < 2; turn++) {
        int job = atomic_inc(next);
        if (job % 2)
            continue;
        *total += job + 1; // expect: data-race
        mem_fence(CLK_GLOBAL_MEM_FENCE);
    }
}

kernel void short_tail(volatile global int *next, global int *out, int n)
{
    for (int turn = 0; turn < 2; turn++) {
        int job = atomic_inc(next);
        if (job >= n)
            break;
        int length = job == n - 1 ? 2 : 5;
        for (int i = 0; i < length; i++)
            out[job * 4 + i] = job; // expect: data-race
        mem_fence(CLK_GLOBAL_MEM_FENCE);
    }
}

kernel void push(volatile global int *top, global int *out)
{
    for (int turn = 0; turn < 3; turn++) {
        int slot = atomic_inc(top);
        if (slot >= 16) {
            atomic_dec(top);
            break;
        }
        out[slot / 2] = slot; // expect: data-race
        mem_fence(CLK_GLOBAL_MEM_FENCE);
    }
}

kernel void two_counters(volatile global int *counters, global int *out)
{
    for (int turn = 0; turn < 3; turn++) {
        int job = atomic_inc(counters);
        if (job >= 12)
            break;
        out[job / 2] = job; // expect: data-race
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        atomic_dec(counters + 1);
    }
}

typedef struct {
    int next, left;
} Queue;

kernel void two_members(volatile global Queue *queue, global int *out)
{
    for (int turn = 0; turn < 3; turn++) {
        int job = atomic_inc(&queue->next);
        if (job >= 12)
            break;
        out[job / 2] = job; // expect: data-race
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        atomic_dec(&queue->left);
    }
}

kernel void ranges(volatile global int *counters, global int *out)
{
    for (int turn = 0; turn < 2; turn++) {
        int start = atomic_add(&counters[1], 4);
        for (int i = start; i < start + 5; i++)
            out[i] = start; // expect: data-race
        mem_fence(CLK_GLOBAL_MEM_FENCE);
    }
}
