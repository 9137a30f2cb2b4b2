// Each of these tests must go as it does in the device's compiler, which is another than kcheck's.
// kcheck-launch: ask global=1 out=[12]
#define HAS(name) __has_builtin(name)
#define ATTRIBUTE target

kernel void ask(global uint *out)
{
#if defined __has_builtin && HAS(__builtin_ia32_pause)
    __builtin_ia32_pause();
    out[0] = 1;
#elif HAS(__builtin_arm_yield)
    __builtin_arm_yield();
    out[0] = 2;
#endif
    out[1] = __has_builtin(__builtin_elementwise_bitreverse);
    out[2] = __has_attribute(ATTRIBUTE) + 2 * __has_attribute(force_align_arg_pointer);
    out[3] = __has_c_attribute(deprecated);
    out[4] = __has_feature(c_thread_local) + 2 * __has_feature(tls);
    out[5] = __has_extension(c_generic_selection_with_controlling_type);
    out[6] = __is_identifier(__typeof_unqual__) + 2 * __is_identifier(kernel);
    out[7] = __is_target_arch(x86_64) + 2 * __is_target_os(linux);
    out[8] = __has_warning("-Wunsafe-buffer-usage");
#if __has_include(<stdint.h>)
    out[9] = 1;
#endif
#if __has_include("no such header.h")
    out[10] = 1;
#endif
}
