// RUN: %kcheck instrument --checks arithmetic %s -o %t.cl
// RUN: %clang %t.cl
// RUN: FileCheck %s < %t.cl

// CHECK-LABEL: int safe(
// CHECK-NOT: kc_divisor
int safe(int n, float f, int2 v) {
  const int four = 4;
  return n / 3 + n % four + (int)(n / f) + (v / (int2)(1, 2)).x;
}

// CHECK-LABEL: int risky(
int risky(int n, uchar c, int2 v) {
  // CHECK: n %= kc_divisor_int(kc, kc_at + 0, (c));
  n %= c;
  // CHECK: kc_divisor_int2(kc, kc_at + 1, (n))
  return (v / n).x;
}
