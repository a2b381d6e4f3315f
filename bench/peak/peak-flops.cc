// Prints the GFLOP/s of one core on fp32 multiply-adds that never leave the registers. With an argument, on AVX2.

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "cudamatrix/cpu/simd-targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "peak-flops.cc"
#include <hwy/foreach_target.h>

#include "cudamatrix/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {

double MeasureGigaflops() {
  constexpr int kChains = 12;
  constexpr int kRounds = 10'000'000;
  const hn::ScalableTag<float> d;
  volatile float unknown = 0.5F;
  const auto factor = hn::Set(d, unknown);
  hn::Vec<decltype(d)> chains[kChains];  // NOLINT(modernize-avoid-c-arrays): std::array drops the attributes.
#pragma GCC unroll 12
  for (auto& chain : chains) chain = hn::Set(d, unknown);
  const auto start = std::chrono::steady_clock::now();
  for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 12
    for (auto& chain : chains) chain = hn::MulAdd(chain, factor, factor);
  }
#pragma GCC unroll 12
  for (const auto& chain : chains) unknown = hn::GetLane(hn::SumOfLanes(d, chain));
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  return 2e-9 * kRounds * kChains * static_cast<double>(hn::Lanes(d)) / seconds.count();
}

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace doppio {

HWY_EXPORT(MeasureGigaflops);

double BestGigaflops() {
  double best = 0;
  for (int run = 0; run < 20; ++run) best = std::max(best, HWY_DYNAMIC_DISPATCH(MeasureGigaflops)());
  return best;
}

}  // namespace doppio

int main(int argc, char** /*argv*/) {
  if (argc > 1) hwy::DisableTargets(HWY_AVX3);
  std::printf("%.1f\n", doppio::BestGigaflops());
}
#endif
