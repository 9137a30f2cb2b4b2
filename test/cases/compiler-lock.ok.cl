// A lock made of Clang's own atomics guards a plain update.
// kcheck-launch: count global=4 local=1 lock=[1] total=[1]
// allow: possible-race
kernel void count(volatile global int *lock, volatile global int *total)
{
    while (__sync_lock_test_and_set(lock, 1)) {
    }
    *total += 1;
    __sync_lock_release(lock);
}
