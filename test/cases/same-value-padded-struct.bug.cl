// All work-items write equal members. Only the padding between them differs.
// kcheck-launch: publish global=8 local=4 out=[1] noise=[8]:iota
typedef struct { char tag; int count; float3 ends[5]; } summary;

kernel void publish(global summary *out, global const int *noise)
{
    union { summary value; int words[24]; } mine;
    for (int i = 0; i < 24; i++)
        mine.words[i] = noise[get_global_id(0)] << 8;
    mine.value.tag = 1;
    mine.value.count = 2;
    for (int i = 0; i < 5; i++)
        for (int lane = 0; lane < 3; lane++)
            mine.words[4 + 4 * i + lane] = 0;
    *out = mine.value; // expect: same-value-write
}
