// Include this before any Highway header. Kernels are compiled for AVX-512, for AVX2 and for the compiler's baseline
// (or the targets of other architectures), and the best that the processor has is chosen at run time.
#pragma once

#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL)
