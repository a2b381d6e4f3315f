// A libcuda.so.1 that reports a card, and is too old for the runtime. A program that says so has got as far as asking.

extern "C" {

int cuInit(unsigned /*flags*/) { return 0; }  // NOLINT(readability-identifier-naming)

int cuDriverGetVersion(int* version) {  // NOLINT(readability-identifier-naming)
  *version = 11020;
  return 0;
}
}
