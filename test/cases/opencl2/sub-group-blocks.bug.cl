// Faults: blocks that leave their memory, that overlap, and that were only half written.
// kcheck-options: -cl-std=CL2.0
// kcheck-launch: blocks global=16 local=16 in=[31]:iota out=[24] bytes=[12]
__attribute__((intel_reqd_sub_group_size(8)))
kernel void blocks(global const uint *in, global uint *out, global uchar *bytes)
{
    local uint tile[32] __attribute__((aligned(16)));
    uint block = get_sub_group_id();
    uint2 pair = intel_sub_group_block_read2(in + 16 * block); // expect: out-of-bounds
    intel_sub_group_block_write_uc(bytes + 8 * block, (uchar)1); // expect: out-of-bounds
    intel_sub_group_block_write(tile + 16 * block, pair.x);
    pair += intel_sub_group_block_read2(tile + 16 * block); // expect: uninitialized-read
    intel_sub_group_block_write2(out + 8 * block, pair + (uint2)(1, 100)); // expect: data-race
}
