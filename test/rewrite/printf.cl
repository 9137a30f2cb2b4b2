// RUN: %kcheck instrument --checks none %s -o %t.cl
// RUN: %clang %t.cl
// RUN: FileCheck %s < %t.cl

// Arguments keep the types that they were written with, and the format stays on the host.
// CHECK: int kc_print0_0(kc_context kc, uint site, uchar a0, float2 a1, __constant char *{{ ?}}a2)
// CHECK: kc_put_number(at, as_uint((float)a1.s1));
// CHECK: kc_put_string(at, a2);
// CHECK-LABEL: void kc_body_talk(
kernel void talk(uchar c, float2 v) {
  // CHECK: kc_print0_0(kc, kc_at + 0, c, v, (__constant char *)("text"));
  printf("%d %v2hlf %s\n", c, v, "text");
  // CHECK: ((void)((c < 3) || kc_assertion_failed(kc, kc_at + 1)));
  assert(c < 3);
}
