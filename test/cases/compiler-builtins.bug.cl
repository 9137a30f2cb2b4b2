// Faults: each of Clang's own functions on memory strays, or takes what was never written.
// kcheck-launch: stray global=4 local=4 in=[16]:iota out=[16] words=[4]
// kcheck-launch: unwritten global=4 local=4 out=[12]
kernel void stray(global const uchar *in, global uchar *out, global uint *words)
{
    size_t i = get_global_id(0);
    uint word;
    uchar few[3];
    __builtin_memcpy(&word, in + 4 * i + 1, sizeof word); // expect: out-of-bounds
    __builtin_memmove(few, &word, i + 1); // expect: out-of-bounds
    __builtin_memset(out + 4 * i + 1, word, 4); // expect: out-of-bounds
    __builtin_uadd_overflow(word, 1, words + 4 + i); // expect: out-of-bounds
    __builtin_nontemporal_store(word, words - 1); // expect: out-of-bounds
    __sync_fetch_and_add(words + i + 1, 1); // expect: out-of-bounds
    __atomic_store_n(words + i + 1, 1, __ATOMIC_RELAXED); // expect: out-of-bounds
}

typedef struct { uint key, value; } pair;

kernel void unwritten(global uint *out)
{
    size_t i = get_global_id(0);
    uchar bytes[4];
    __builtin_memset(bytes, 1, 3);
    __builtin_memcpy(out + i, bytes, 4); // expect: uninitialized-read
    pair pairs[3];
    pairs[0].key = pairs[1].key = pairs[1].value = i;
    __builtin_memmove(pairs + 1, pairs, 2 * sizeof(pair));
    out[4 + i] = pairs[2].value;
    out[8 + i] = pairs[1].value; // expect: uninitialized-read
}
