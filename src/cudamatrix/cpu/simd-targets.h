// Include this before any Highway header. Kernels are compiled for AVX-512, for AVX2 and for the compiler's baseline
// (or NEON; kernels keep vectors in arrays, which SVE forbids), and the best that the processor has is chosen at run
// time.
#pragma once

#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
