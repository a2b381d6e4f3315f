#include "feat/perturb-speed.h"

#include <algorithm>
#include <cmath>

#include "audio/resample.h"
#include "base/error.h"
#include "feat/feature-options.h"

namespace doppio::feat {
namespace {

// The nearest by ratio.
double NearestLength(double frames, const AllowedLengthOptions& options) {
  const double step = options.frame_subsampling_factor;
  for (double length = step;;) {
    const double next = std::max(length + step, step * std::round(length * options.length_ratio / step));
    if (frames <= std::sqrt(length * next)) return length;
    length = next;
  }
}

}  // namespace

audio::Wave PerturbToAllowedLength(const audio::Wave& wave, double speed, const AllowedLengthOptions& options) {
  const FrameOptions framing{static_cast<float>(wave.sample_rate), options.frame_length, options.frame_shift};
  const double shift = framing.WindowShift();
  if (shift < 1) Fail("at {} Hz, a frame shift of {:g} ms is under a sample", wave.sample_rate, options.frame_shift);
  // n frames take n * shift + margin samples. This margin leaves half a shift to spare on either side.
  const double margin = framing.WindowSize() - shift / 2;
  const double length = NearestLength((wave.length() / speed - margin) / shift, options) * shift + margin;

  Vector samples;
  for (int32_t channel = 0; channel < wave.channels(); ++channel) {
    const Vector resampled = audio::Resample(wave.samples.Row(channel), wave.length(), length);
    samples.insert(samples.end(), resampled.begin(), resampled.end());
  }
  const auto per_channel = static_cast<int32_t>(samples.size() / wave.channels());
  audio::Wave result{wave.sample_rate, Matrix(wave.channels(), per_channel, std::move(samples))};
  audio::FitToSixteenBits(result);
  return result;
}

}  // namespace doppio::feat
