// Members of packed structs and under-aligned typedefs are accessed at odd addresses, rightly.
// kcheck-launch: unpack global=8 local=4 records=[8]:rand(200) floats=[36]:iota out=[8]
typedef struct __attribute__((packed)) { uchar tag; int4 values; short last; } Record;
typedef float4 __attribute__((aligned(4))) loose4;

kernel void unpack(global Record *records, global const float *floats, global int4 *out)
{
    size_t i = get_global_id(0);
    records[i].values += (int)records[i].tag;
    records[i].last = i;
    out[i] = records[i].values + convert_int4(*(global const loose4 *)(floats + 4 * i + 1));
}
