#include "audio/polyphase.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/error.h"
#include "base/integer-math.h"
#include "cudamatrix/cpu/simd-targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "audio/polyphase.cc"
#include <hwy/foreach_target.h>
// This must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Outputs that are `up` apart share a phase, so eight of them share each load of its taps, whose number is a multiple
// of 16. Each sum is still formed on its own, in one fixed order.
void ApplyPhases(const Matrix& phases, int64_t down, int64_t first_phase, const float* input, std::span<float> out) {
  constexpr int64_t kGroup = 8;
  const hn::CappedTag<float, 16> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const int64_t up = phases.rows();
  const int64_t size = phases.cols();
  const int64_t count = std::ssize(out);
  for (int64_t block = 0; block < count; block += kGroup * up) {
    for (int64_t j = block; j < std::min(block + up, count); ++j) {
      const int64_t position = first_phase + j * down;
      const float* taps = phases.data() + position % up * size;
      const float* window = input + position / up;
      const int64_t last = j + (kGroup - 1) * up < count ? kGroup - 1 : (count - 1 - j) / up;  // The others repeat it.
      std::array<hn::Vec<decltype(d)>, kGroup> sums;
#pragma GCC unroll 8
      for (auto& sum : sums) sum = hn::Zero(d);
      for (int64_t i = 0; i < size; i += lanes) {
        const auto tap = hn::LoadU(d, taps + i);
#pragma GCC unroll 8
        for (int64_t k = 0; k < kGroup; ++k) {
          sums[k] = hn::MulAdd(tap, hn::LoadU(d, window + std::min(k, last) * down + i), sums[k]);
        }
      }
#pragma GCC unroll 8
      for (int64_t k = 0; k < kGroup; ++k) out[j + std::min(k, last) * up] = hn::GetLane(hn::SumOfLanes(d, sums[k]));
    }
  }
}

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace doppio::audio {
namespace {

constexpr double kCutoff = 0.95;  // Of the lower Nyquist frequency
constexpr double kKaiserBeta = 7.5;
constexpr int64_t kMostTaps = 1 << 24;

double BesselI0(double x) {
  double sum = 1;
  double term = 1;
  for (int k = 1; term > 1e-12 * sum; ++k) sum += term *= x * x / (4.0 * k * k);
  return sum;
}

}  // namespace

HWY_EXPORT(ApplyPhases);

PolyphaseFilter::PolyphaseFilter(int32_t from_rate, int32_t to_rate, int32_t length)
    : up_(to_rate / std::gcd(from_rate, to_rate)), down_(from_rate / std::gcd(from_rate, to_rate)) {
  const double ratio = std::min(1.0, static_cast<double>(up_) / static_cast<double>(down_));
  const auto taps = RoundUp<int64_t>(std::llround(length / ratio - 1), 16);
  if (taps * up_ > kMostTaps) Fail("cannot resample from {} to {} Hz: their ratio is too odd", from_rate, to_rate);
  phases_ = Matrix(static_cast<int32_t>(up_), static_cast<int32_t>(taps));
  const double half = static_cast<double>(taps) / 2;
  const double gain = kCutoff * ratio / BesselI0(kKaiserBeta);
  for (int32_t phase = 0; phase < up_; ++phase) {
    for (int32_t i = 0; i < taps; ++i) {
      const double distance = i + 1 - half - phase / static_cast<double>(up_);  // In input samples
      const double angle = std::numbers::pi * kCutoff * ratio * distance;
      const double window = BesselI0(kKaiserBeta * std::sqrt(1 - distance * distance / (half * half)));
      phases_(phase, i) = static_cast<float>(gain * window * (angle == 0 ? 1 : std::sin(angle) / angle));
    }
  }
}

void PolyphaseFilter::Apply(const float* input, int64_t first, std::span<float> out) const {
  HWY_DYNAMIC_DISPATCH(ApplyPhases)(phases_, down_, first * down_ % up_, input, out);
}

}  // namespace doppio::audio
#endif
