#include "audio/samples.h"

#include <algorithm>

#include "cudamatrix/cpu/simd-targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "audio/samples.cc"
#include <hwy/foreach_target.h>
// This must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr float kLowestSample = -32768;
constexpr float kHighestSample = 32767;

// Calls step(tag, i) on whole vectors, and then on the last samples one by one.
template <typename Step>
HWY_INLINE void ForEachSample(size_t size, const Step& step) {
  const hn::ScalableTag<float> d;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= size; i += hn::Lanes(d)) step(d, i);
  for (; i < size; ++i) step(hn::CappedTag<float, 1>(), i);
}

void RoundKernel(std::span<const float> samples, int16_t* out) {
  ForEachSample(samples.size(), [in = samples.data(), out](auto d, size_t i) HWY_ATTR {
    const hn::Rebind<int16_t, decltype(d)> narrow;
    hn::StoreU(hn::DemoteTo(narrow, hn::NearestInt(hn::LoadU(d, in + i))), narrow, out + i);  // Both steps saturate.
  });
}

void WidenKernel(const int16_t* samples, std::span<float> out) {
  ForEachSample(out.size(), [samples, wide = out.data()](auto d, size_t i) HWY_ATTR {
    const auto narrow = hn::LoadU(hn::Rebind<int16_t, decltype(d)>(), samples + i);
    hn::StoreU(hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<decltype(d)>(), narrow)), d, wide + i);
  });
}

void AddKernel(float gain, const float* samples, std::span<float> sum) {
  ForEachSample(sum.size(), [gain, samples, out = sum.data()](auto d, size_t i) HWY_ATTR {
    hn::StoreU(hn::MulAdd(hn::Set(d, gain), hn::LoadU(d, samples + i), hn::LoadU(d, out + i)), d, out + i);
  });
}

float HeadroomKernel(std::span<const float> samples) {
  const hn::ScalableTag<float> d;
  auto lows = hn::Set(d, kLowestSample);
  auto highs = hn::Set(d, kHighestSample);
  size_t i = 0;
  for (; i + hn::Lanes(d) <= samples.size(); i += hn::Lanes(d)) {
    lows = hn::Min(lows, hn::LoadU(d, &samples[i]));
    highs = hn::Max(highs, hn::LoadU(d, &samples[i]));
  }
  float low = hn::GetLane(hn::MinOfLanes(d, lows));
  float high = hn::GetLane(hn::MaxOfLanes(d, highs));
  for (const float sample : samples.subspan(i)) {
    low = std::min(low, sample);
    high = std::max(high, sample);
  }
  return std::min(kLowestSample / low, kHighestSample / high);
}

double SumOfSquaresKernel(std::span<const float> samples) {
  const hn::ScalableTag<double> d;
  const size_t lanes = hn::Lanes(d);
  const auto square = [&](size_t i) HWY_ATTR {
    const auto wide = hn::PromoteTo(d, hn::LoadU(hn::Rebind<float, decltype(d)>(), &samples[i]));
    return hn::Mul(wide, wide);
  };
  auto sums = hn::Zero(d);
  size_t i = 0;
  for (; i + 4 * lanes <= samples.size(); i += 4 * lanes) {
    sums = hn::Add(
        sums, hn::Add(hn::Add(square(i), square(i + lanes)), hn::Add(square(i + 2 * lanes), square(i + 3 * lanes))));
  }
  double sum = hn::GetLane(hn::SumOfLanes(d, sums));
  for (const double sample : samples.subspan(i)) sum += sample * sample;
  return sum;
}

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace doppio::audio {

HWY_EXPORT(RoundKernel);
HWY_EXPORT(WidenKernel);
HWY_EXPORT(AddKernel);
HWY_EXPORT(HeadroomKernel);
HWY_EXPORT(SumOfSquaresKernel);

void RoundToSixteenBits(std::span<const float> samples, int16_t* out) {
  HWY_DYNAMIC_DISPATCH(RoundKernel)(samples, out);
}
void Widen(const int16_t* samples, std::span<float> out) { HWY_DYNAMIC_DISPATCH(WidenKernel)(samples, out); }
float SixteenBitHeadroom(std::span<const float> samples) { return HWY_DYNAMIC_DISPATCH(HeadroomKernel)(samples); }
double SumOfSquares(std::span<const float> samples) { return HWY_DYNAMIC_DISPATCH(SumOfSquaresKernel)(samples); }

void AddSamples(float gain, const float* samples, std::span<float> sum) {
  HWY_DYNAMIC_DISPATCH(AddKernel)(gain, samples, sum);
}

}  // namespace doppio::audio
#endif
