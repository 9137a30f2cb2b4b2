// RUN: %kcheck instrument %s -o %t.cl
// RUN: %clang %t.cl
// RUN: FileCheck %s < %t.cl

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

float4 fetch(read_only image2d_t image, sampler_t how) { return read_imagef(image, how, (int2)0); }

// CHECK: int kc_print{{[0-9_]+}}(kc_context kc, uint site, float a0, float2 a1)
// CHECK-LABEL: void kc_body_sample(
kernel void sample(read_only image2d_t image, global half2 *out) {
  // CHECK: const sampler_t nearest = CLK_FILTER_NEAREST | CLK_ADDRESS_CLAMP;
  constant sampler_t nearest = CLK_FILTER_NEAREST | CLK_ADDRESS_CLAMP;
  half2 two = convert_half2(read_imagef(image, nearest, (int2)0).lo + fetch(image, nearest).hi);
  // CHECK: two.x, convert_float2(two));
  printf("%f %v2hf\n", two.x, two);
  *out = two;
}
