// The last group finishes, told by a ticket that is also an index; and a wait on `atomic_max`.
// allow: possible-race
// kcheck-launch: modulo global=4 local=1 done={0} parts=[4] order=[4] total={0}
// kcheck-launch: mask global=4 local=1 done={0} parts=[4] order=[4] total={0}
// kcheck-launch: one_left global=4 local=1 done={0} parts=[4] order=[4] total={0}
// kcheck-launch: none_left global=4 local=1 done={0} parts=[4] order=[4] total={0}
// kcheck-launch: few_left global=4 local=1 done={0} parts=[4] order=[4] total={0}
// kcheck-launch: scaled global=4 local=1 done={0} parts=[4] order=[4] total={0}
// kcheck-launch: at_least global=4 local=1 done={0} parts=[4] order=[4] total={0}
// kcheck-launch: flagged global=4 local=1 done={0} parts=[4] order=[4] total={0}
// kcheck-launch: strided global=2 local=1 done={0} parts=[4] order=[4] total={0}
// kcheck-launch: in_place global=4 local=1 visits=[4] sums={1,2,3,4}
// kcheck-launch: turns global=4 local=1 turn={0} parts=[5]
#define PARAMETERS volatile global int *done, global int *parts, global int *order, global int *total

int arrive(volatile global int *done, global int *parts, global int *order, int part)
{
    parts[part] = 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    int ticket = atomic_inc(done);
    order[ticket] = part;
    return ticket;
}

#define LAST_GROUP(name, test)                                       \
    kernel void name(PARAMETERS)                                     \
    {                                                                \
        int groups = get_num_groups(0);                              \
        int ticket = arrive(done, parts, order, get_group_id(0));    \
        if (test)                                                    \
            *total = parts[0] + parts[1] + parts[2] + parts[3];      \
    }

LAST_GROUP(modulo, (ticket + 1) % groups == 0)
LAST_GROUP(mask, (ticket & 3) == 3)
LAST_GROUP(one_left, groups - ticket == 1)
LAST_GROUP(none_left, !(groups - 1 - ticket))
LAST_GROUP(few_left, groups - ticket <= 1)
LAST_GROUP(scaled, ticket * 2 + 2 == 8)
LAST_GROUP(at_least, ticket >= groups - 1)

kernel void flagged(PARAMETERS)
{
    parts[get_group_id(0)] = 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    int ticket = atomic_inc(done), is_last = 0;
    order[ticket] = 1;
    if (ticket >= get_num_groups(0) - 1)
        is_last = 1;
    if (is_last)
        *total = parts[0] + parts[1] + parts[2] + parts[3];
}

kernel void strided(PARAMETERS)
{
    bool is_last = false;
    for (int part = get_group_id(0); part < 4; part += get_num_groups(0)) {
        parts[part] = 1;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        int ticket = atomic_inc(done);
        order[ticket] = part;
        if (ticket >= 3)
            is_last = true;
    }
    if (is_last)
        *total = parts[0] + parts[1] + parts[2] + parts[3];
}

// One access runs twice on `sums[0]`, ordered by the counter of the node above.
kernel void in_place(volatile global int *visits, global int *sums)
{
    for (int width = 2; width <= 4; width *= 2) {
        int first = get_global_id(0) / width * width;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        if (atomic_inc(visits + first + width / 2) == 0)
            return;
        sums[first] += sums[first + width / 2];
    }
}

kernel void turns(volatile global int *turn, global int *parts)
{
    int group = get_group_id(0);
    while (atomic_max(turn, group - 100) < group)
        ;
    parts[group + 1] = parts[group] + 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_max(turn, group + 1);
}
