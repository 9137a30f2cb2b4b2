// An instrumented source of kcheck, in format 1.
#ifdef __OPENCL_VERSION__
#error "this source was instrumented by kcheck and needs its runtime: link libkcheck ahead of libOpenCL, or start the application with 'kcheck run'"
#endif
// The checked source, which the runtime does not read, is left out of this sample.
// The data for kcheck's runtime:
// 293
// 789c3d8e414fc3300c85effe15d6b86c48adda8e8d21d403026e9338c105a1294d4c6bd53855928110e2bf13d181dfc5
// dfb39f651fb8673582bb0d9c092b618d8b571629ad2c60a4a024f8eed9e1b8ecc577799335e1f9b4c22fc05cd3734fe9
// 308f0eec96d5ea055b7cbad93fde5fc33780712e508c45c7296203db8b401f811315559985eb061e543e310d26612021
// 1309add1dc1b975d8ea59f127bc52b28ee7ecfb69727a75e4361a588c9b5b7fbba6cec4076c42d74fea82eceb401f17e
// fa87602c9d60079d098129c4bfdc515939cd545760f29bc31b25b63f5b8a5f0d
// The end of the data for kcheck's runtime.
