// RUN: %kcheck instrument --checks none -DFACTOR=3 -I %S/Inputs %s -o %t.cl
// RUN: %clang %t.cl
// RUN: FileCheck %s < %t.cl

// The same input gives the same output.
// RUN: %kcheck instrument --checks none -DFACTOR=3 -I %S/Inputs %s -o - | diff - %t.cl

// A compiler for which a conditional would go otherwise refuses the output.
// RUN: not %clang -DVENDOR_QUIRK %t.cl 2>&1 | FileCheck --check-prefix=WRONG %s
// WRONG: kcheck rewrote this source for a device where VENDOR_QUIRK is not defined

#include "scale.h"
#define TIMES 4
#define NEGATE(x) -x

// CHECK: #pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// CHECK-LABEL: float convert(
float convert(int kc) {
  // CHECK: #pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL FP_CONTRACT OFF
#ifdef VENDOR_QUIRK
  return 0;
#endif
  // Built-in macros keep their names, since their values differ by vendor.
  // CHECK: float x = ((M_PI_F) * 3) + as_float(kc_user_kc) + NAN;
  float x = SCALE(M_PI_F) + as_float(kc) + NAN;
  // CHECK: #pragma unroll 4
  // CHECK: for (int k = 0; k < 4; k++)
#pragma unroll TIMES
  for (int k = 0; k < TIMES; k++)
    // CHECK: x = - -x;
    x = -NEGATE(x);
  // CHECK: #line 7 "generator.py"
#line 7 "generator.py"
  return x;
}
