#include "feat/noise/polyphase.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/error.h"
#include "base/integer-math.h"
#include "cudamatrix/cpu/simd-targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "feat/noise/polyphase.cc"
#include <hwy/foreach_target.h>
// This must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// The number of taps is a multiple of 16.
void ApplyPhases(const Matrix& phases, int64_t down, int64_t phase, const float* input, std::span<float> out) {
  const hn::CappedTag<float, 16> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const int64_t up = phases.rows();
  const int64_t size = phases.cols();
  const int64_t whole_step = down / up;
  const int64_t phase_step = down % up;
  for (float& sample : out) {
    const float* taps = phases.data() + phase * size;
    auto sum = hn::Zero(d);
    for (int64_t i = 0; i < size; i += lanes) sum = hn::MulAdd(hn::LoadU(d, taps + i), hn::LoadU(d, input + i), sum);
    sample = hn::GetLane(hn::SumOfLanes(d, sum));
    phase += phase_step;
    input += whole_step + (phase >= up ? 1 : 0);
    phase -= phase >= up ? up : 0;
  }
}

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace doppio {
namespace {

constexpr int64_t kTapsAtLowerRate = 64;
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

PolyphaseFilter::PolyphaseFilter(int32_t from_rate, int32_t to_rate)
    : up_(to_rate / std::gcd(from_rate, to_rate)), down_(from_rate / std::gcd(from_rate, to_rate)) {
  const double ratio = std::min(1.0, static_cast<double>(up_) / static_cast<double>(down_));
  const auto taps = RoundUp<int64_t>(std::llround(kTapsAtLowerRate / ratio - 1), 16);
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

}  // namespace doppio
#endif
