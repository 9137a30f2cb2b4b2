// RUN: %kcheck instrument --checks bounds %s -o %t.cl
// RUN: %clang %t.cl
// RUN: %clang -DKC_BUILD_QUICKLY %t.cl
// RUN: FileCheck %s < %t.cl

#define FOUR(x) x x x x

// Accesses of one shape share a function.
// CHECK: KC_NOINLINE_IF_QUICK float kc_access0(kc_context kc, uint kc_site,
// CHECK-NEXT: return kc_inside(kc, kc_site, (*kc_provenance), {{.*}} ? *kc_operand0 : (float)0;
// CHECK: KC_NOINLINE_IF_QUICK float kc_access1(
// CHECK-NEXT: (*kc_operand2 += (kc_operand0 * kc_operand1))
// CHECK: KC_NOINLINE float4 kc_access2(
// CHECK-NEXT: vload4(({{.*}})2L, kc_operand0)
// CHECK-NOT: kc_access3

// CHECK-LABEL: void kc_body_middling(
// CHECK: kc_access0(kc, kc_at + 0, &kc_of_in, kc_p0)
// CHECK: kc_access1(kc, kc_at + 1, &kc_of_out,
// CHECK: kc_access0(kc, kc_at + 2, &kc_of_in, kc_p2)
kernel void middling(global float *out, global const float *in, float x) {
  FOUR(FOUR(out[1] += x * in[2];))
}

// A private array stays where the compiler can see all its uses, and a call below its pragma.
// CHECK-LABEL: void kc_body_large(
// CHECK: kc_access2(
// CHECK: kc_inside(kc, kc_at + 1,
// CHECK: ? atom_inc(
kernel void large(global const float *in, int i, global int *count) {
  float4 own[2];
  FOUR(FOUR(FOUR(own[i] = vload4(2, in);)))
#pragma OPENCL EXTENSION cl_khr_global_int32_base_atomics : enable
  atom_inc(count);
}

// CHECK-LABEL: void kc_body_small(
// CHECK: kc_inside(kc, kc_at + 0, kc_of_out,
kernel void small(global float *out) { *out = rsqrt(2.0f); }

// Intel's compiler rounds `rsqrt` differently in vectors.
// CHECK: {{^}}KC_ANY_WIDTH
// CHECK: kernel void middling(
// CHECK: kernel void large(
// CHECK-NOT: KC_ANY_WIDTH
// CHECK: kernel void small(
