// The block reads and writes of cl_intel_subgroups, for each size of element, and in local memory.
// kcheck-options: -cl-std=CL2.0
// kcheck-launch: blocks global=32 local=16 words=[128]:iota shorts=[256]:iota bytes=[512]:iota longs=[64]:iota out=[64]:uninit
__attribute__((intel_reqd_sub_group_size(8)))
kernel void blocks(global const uint *words, global ushort *shorts, global uchar *bytes,
                   global ulong *longs, global uint *out)
{
    local uint tile[64] __attribute__((aligned(16)));
    size_t first = 16 * get_group_id(0) + 8 * get_sub_group_id();
    uint4 four = intel_sub_group_block_read4(words + 4 * first);
    intel_sub_group_block_write4(tile + 32 * get_sub_group_id(), four.wzyx);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint2 two = intel_sub_group_block_read_ui2(tile + 32 * (1 - get_sub_group_id()));
    intel_sub_group_block_write2(out + 2 * first, two + intel_sub_group_block_read(words));

    ushort8 eight = intel_sub_group_block_read_us8(shorts + 8 * first);
    intel_sub_group_block_write_us8(shorts + 8 * first, eight.s76543210);
    uchar16 sixteen = intel_sub_group_block_read_uc16(bytes + 16 * first);
    intel_sub_group_block_write_uc16(bytes + 16 * first, sixteen.sfedcba9876543210);
    intel_sub_group_block_write_ul(longs + 2 * first, intel_sub_group_block_read_ul2(longs + 2 * first).y);
}
