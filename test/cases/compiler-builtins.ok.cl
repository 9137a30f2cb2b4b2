// Clang's own functions on memory, in every address space.
// kcheck-launch: unpack global=8 local=8 stream=[57]:iota out=[64] totals=[2]
typedef struct { uchar tag; uint value; } record;
constant uchar magic[4] = {1, 2, 3, 4};

kernel void unpack(global const uchar *stream, global uint *out, global uint *totals)
{
    local uint tile[8];
    size_t i = get_global_id(0);
    uint word, sum, words[4];
    __builtin_memcpy(&word, stream + 7 * i + 4, sizeof word);
    __builtin_memcpy(tile + i, magic, sizeof magic);
    __builtin_memset(words, i, 8);
    __builtin_memmove(words + 1, words, 8);
    __builtin_memcpy(words, stream + 57, i / 8);
    barrier(CLK_LOCAL_MEM_FENCE);

    record padded, copy;
    padded.tag = 1;
    padded.value = tile[7 - i];
    __builtin_memcpy(&copy, &padded, sizeof copy);

    out += 8 * i;
    __builtin_memcpy(out, words, 12);
    out[3] = __builtin_add_overflow(word, 0xf0000000u, &sum);
    out[4] = sum + copy.value;
    __builtin_nontemporal_store(__builtin_nontemporal_load(stream + i), out + 5);
    __builtin_umul_overflow(word, word, out + 6);
    __sync_fetch_and_add(totals, word);
    __atomic_fetch_or(totals + 1, 1u << i, __ATOMIC_RELAXED);
}
