#include "feat/feature-options.h"

#include <bit>

#include "base/error.h"

namespace doppio::feat {
namespace {

constexpr double kMostSamples = 1 << 18;

double ToSamples(float milliseconds, float sample_frequency) { return sample_frequency * 0.001 * milliseconds; }

void CheckDuration(std::string_view name, float milliseconds, float sample_frequency, int least) {
  const double samples = ToSamples(milliseconds, sample_frequency);
  if (samples >= least && samples <= kMostSamples) return;
  Fail("--{}={} is {:g} samples at `sample_frequency`={}, and must be from {} to {}; the unit is milliseconds", name,
       milliseconds, samples, sample_frequency, least, kMostSamples);
}

}  // namespace

void FrameOptions::Check() const {
  CheckDuration("frame-length", frame_length, sample_frequency, 2);
  CheckDuration("frame-shift", frame_shift, sample_frequency, 1);
  if (FftSize() % 2 != 0) {
    Fail(ErrorKind::kBadSetting, "`round_to_power_of_two`=false needs an even number of samples in a frame, not {}",
         FftSize());
  }
}

int32_t FrameOptions::WindowSize() const { return static_cast<int32_t>(ToSamples(frame_length, sample_frequency)); }
int32_t FrameOptions::WindowShift() const { return static_cast<int32_t>(ToSamples(frame_shift, sample_frequency)); }

int32_t FrameOptions::FftSize() const {
  return round_to_power_of_two ? static_cast<int32_t>(std::bit_ceil<uint32_t>(WindowSize())) : WindowSize();
}

int64_t FrameOptions::FrameStart(int64_t frame) const {
  return frame * WindowShift() + (snip_edges ? 0 : WindowShift() / 2 - WindowSize() / 2);
}

int32_t FrameOptions::NumFrames(int64_t samples) const {
  if (!snip_edges) return static_cast<int32_t>((samples + WindowShift() / 2) / WindowShift());
  return samples < WindowSize() ? 0 : static_cast<int32_t>(1 + (samples - WindowSize()) / WindowShift());
}

int32_t FeatureOptions::Dim() const {
  return type == FeatureType::kMfcc ? num_ceps : mel.num_mel_bins + (use_energy ? 1 : 0);
}

}  // namespace doppio::feat
