// The launch is rounded up to whole groups of 64, and nothing stops the 24 work-items left over.
// kcheck-launch: scale global=1024 local=64 values=[1000]:iota factor=2
kernel void scale(global float *values, float factor)
{
    size_t i = get_global_id(0);
    values[i] *= factor;
}
