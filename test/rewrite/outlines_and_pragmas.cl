// RUN: %kcheck instrument --checks bounds %s -o %t.cl
// RUN: %clang %t.cl
// RUN: FileCheck %s --implicit-check-not=kc_access1 < %t.cl

#define FOUR(x) x x x x

// The load is shared. The update stays below the pragma, which says how it rounds.
// CHECK: float kc_access0(
// CHECK-NEXT: ? *kc_operand0 : (float)0;
// CHECK: #pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL FP_CONTRACT OFF

// CHECK: (*kc_p1 += (
kernel void unfused(global float *out, global const float *in, float x) {
  FOUR(FOUR(out[1] += x * in[2];))
}
