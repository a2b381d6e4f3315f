#include "feat/feature-options.h"

#include <bit>

#include "base/error.h"

namespace doppio {
namespace {

constexpr double kMostSamples = 1 << 18;

double ToSamples(float milliseconds, float sample_frequency) { return sample_frequency * 0.001 * milliseconds; }

void CheckDuration(std::string_view name, float milliseconds, float sample_frequency, int least) {
  const double samples = ToSamples(milliseconds, sample_frequency);
  if (samples >= least && samples <= kMostSamples) return;
  Fail("--{}={} is {:g} samples at --sample-frequency={}, and must be from {} to {}; the unit is milliseconds", name,
       milliseconds, samples, sample_frequency, least, kMostSamples);
}

}  // namespace

void FrameOptions::Declare(Flags& flags) {
  flags.Add(sample_frequency, "sample-frequency", "Sample rate of the audio, in Hz").Positive();
  flags.Add(frame_length, "frame-length", "Length of a frame, in milliseconds").Positive();
  flags.Add(frame_shift, "frame-shift", "Step from frame to frame, in milliseconds").Positive();
  flags.Add(dither, "dither", "Standard deviation of the Gaussian noise added to each frame").Between(0, 32768);
  flags.Add(preemphasis_coefficient, "preemphasis-coefficient", "k in x[i] - k x[i-1]").Between(0, 1);
  flags.Add(remove_dc_offset, "remove-dc-offset", "Subtract each frame's mean");
  flags.Add(window_type, "window-type", "Shape of the window")
      .OneOf({"povey", "hanning", "hamming", "sine", "blackman", "rectangular"});
  flags.Add(blackman_coeff, "blackman-coeff", "Constant term of the Blackman window").Between(0, 1);
  flags.Add(round_to_power_of_two, "round-to-power-of-two", "Pad frames with zeros to a power of two");
  flags.Add(snip_edges, "snip-edges", "Keep only frames that lie within the audio, rather than mirroring its ends");
  flags.Ignore("max-feature-vectors", -1);
}

void FrameOptions::Check() const {
  CheckDuration("frame-length", frame_length, sample_frequency, 2);
  CheckDuration("frame-shift", frame_shift, sample_frequency, 1);
  if (FftSize() % 2 != 0) {
    Fail("--round-to-power-of-two=false needs an even number of samples in a frame, not {}", FftSize());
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

void MelOptions::Declare(Flags& flags) {
  flags.Add(num_mel_bins, "num-mel-bins", "Number of triangular filters").Between(3, 10000);
  flags.Add(low_freq, "low-freq", "Lower edge of the first filter, in Hz").AtLeast(0);
  flags.Add(high_freq, "high-freq",
            "Upper edge of the last filter, in Hz; 0 or less counts from the Nyquist frequency");
  flags.Add(vtln_low, "vtln-low", "Lower bend of the VTLN warping function, in Hz");
  flags.Add(vtln_high, "vtln-high", "Upper bend of it; a negative value counts from the Nyquist frequency");
  flags.Add(debug_mel, "debug-mel", "Log the filters");
}

void FeatureOptions::Declare(Flags& flags) {
  flags.Add(frame);
  flags.Add(mel);
  flags.Add(energy_floor, "energy-floor", "If positive, the least energy of a frame, before the logarithm").Below(1e30);
  flags.Add(raw_energy, "raw-energy", "Measure the energy before pre-emphasis and the window");
  if (type == FeatureType::kMfcc) {
    flags.Add(use_energy, "use-energy", "Put the log energy in place of C0");
    flags.Add(htk_compat, "htk-compat", "Put the energy last, or C0 times sqrt(2)");
    flags.Add(num_ceps, "num-ceps", "Number of cepstra, C0 included").Positive();
    flags.Add(cepstral_lifter, "cepstral-lifter", "Q in the factor 1 + Q/2 sin(pi j/Q) on cepstrum j; 0 for none")
        .Between(0, 1e6);
  } else {
    flags.Add(use_energy, "use-energy", "Add the log energy as the first column");
    flags.Add(htk_compat, "htk-compat", "Put the energy last");
    flags.Add(use_log_fbank, "use-log-fbank", "Take the logarithm of the filters' outputs");
    flags.Add(use_power, "use-power", "Filter the power spectrum, not the magnitudes");
  }
}

int32_t FeatureOptions::Dim() const {
  return type == FeatureType::kMfcc ? num_ceps : mel.num_mel_bins + (use_energy ? 1 : 0);
}

}  // namespace doppio
