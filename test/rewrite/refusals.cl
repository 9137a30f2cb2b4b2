// RUN: not %kcheck instrument -DRECURSE %s -o %t.cl 2>&1 | FileCheck --check-prefix=RECURSE %s
// RUN: not %kcheck instrument -DEXPLODE %s -o %t.cl 2>&1 | FileCheck --check-prefix=EXPLODE %s
// RUN: not %kcheck instrument -DBROKEN %s -o %t.cl 2>&1 | FileCheck --check-prefix=BROKEN %s

#ifdef RECURSE
// RECURSE: `factorial` calls itself
int factorial(int n) { return n ? n * factorial(n - 1) : 1; }
#endif

#ifdef EXPLODE
// EXPLODE: more than 262143 accesses, loops and calls
#define TEN(f) f(); f(); f(); f(); f(); f(); f(); f(); f(); f();
void a(void) {}
void b(void) { TEN(a) TEN(a) TEN(a) TEN(a) TEN(a) TEN(a) TEN(a) }
void c(void) { TEN(b) TEN(b) TEN(b) TEN(b) TEN(b) TEN(b) TEN(b) }
void d(void) { TEN(c) TEN(c) TEN(c) TEN(c) TEN(c) TEN(c) TEN(c) }
#endif

#ifdef BROKEN
// BROKEN: refusals.cl:[[@LINE+1]]:27: error: use of undeclared identifier 'missing'
int broken(void) { return missing; }
#endif
