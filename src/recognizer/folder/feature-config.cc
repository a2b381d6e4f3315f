#include "recognizer/folder/feature-config.h"

#include "base/error.h"
#include "base/text.h"
#include "io/file.h"

namespace doppio::recognizer {
namespace {

void Declare(Flags& flags, feat::FrameOptions& options) {
  flags.Add(options.sample_frequency, "sample-frequency", "Sample rate of the audio, in Hz").Positive();
  flags.Add(options.frame_length, "frame-length", "Length of a frame, in milliseconds").Positive();
  flags.Add(options.frame_shift, "frame-shift", "Step from frame to frame, in milliseconds").Positive();
  flags.Add(options.dither, "dither", "Standard deviation of the Gaussian noise added to each frame").Between(0, 32768);
  flags.Add(options.preemphasis_coefficient, "preemphasis-coefficient", "k in x[i] - k x[i-1]").Between(0, 1);
  flags.Add(options.remove_dc_offset, "remove-dc-offset", "Subtract each frame's mean");
  flags.Add(options.window_type, "window-type", "Shape of the window")
      .OneOf({"povey", "hanning", "hamming", "sine", "blackman", "rectangular"});
  flags.Add(options.blackman_coeff, "blackman-coeff", "Constant term of the Blackman window").Between(0, 1);
  flags.Add(options.round_to_power_of_two, "round-to-power-of-two", "Pad frames with zeros to a power of two");
  flags.Add(options.snip_edges, "snip-edges",
            "Keep only frames that lie within the audio, rather than mirroring its ends");
  flags.Ignore("max-feature-vectors", -1);
}

void Declare(Flags& flags, feat::MelOptions& options) {
  flags.Add(options.num_mel_bins, "num-mel-bins", "Number of triangular filters").Between(3, 10000);
  flags.Add(options.low_freq, "low-freq", "Lower edge of the first filter, in Hz").AtLeast(0);
  flags.Add(options.high_freq, "high-freq",
            "Upper edge of the last filter, in Hz; 0 or less counts from the Nyquist frequency");
  flags.Add(options.vtln_low, "vtln-low", "Lower bend of the VTLN warping function, in Hz");
  flags.Add(options.vtln_high, "vtln-high", "Upper bend of it; a negative value counts from the Nyquist frequency");
  flags.Add(options.debug_mel, "debug-mel", "Log the filters");
}

// Resets the options to the defaults of their type.
Flags FlagsOf(feat::FeatureSettings& features) {
  Flags flags;
  recognizer::Declare(
      flags, features.options.emplace(features.type == "mfcc" ? feat::FeatureType::kMfcc : feat::FeatureType::kFbank));
  flags.Ignore("allow-downsample", false);
  flags.Ignore("allow-upsample", false);
  return flags;
}

}  // namespace

void Declare(Flags& flags, feat::FeatureOptions& options) {
  Declare(flags, options.frame);
  Declare(flags, options.mel);
  flags.Add(options.energy_floor, "energy-floor", "If positive, the least energy of a frame, before the logarithm")
      .Below(1e30);
  flags.Add(options.raw_energy, "raw-energy", "Measure the energy before pre-emphasis and the window");
  if (options.type == feat::FeatureType::kMfcc) {
    flags.Add(options.use_energy, "use-energy", "Put the log energy in place of C0");
    flags.Add(options.htk_compat, "htk-compat", "Put the energy last, or C0 times sqrt(2)");
    flags.Add(options.num_ceps, "num-ceps", "Number of cepstra, C0 included").Positive();
    flags
        .Add(options.cepstral_lifter, "cepstral-lifter",
             "Q in the factor 1 + Q/2 sin(pi j/Q) on cepstrum j; 0 for none")
        .Between(0, 1e6);
  } else {
    flags.Add(options.use_energy, "use-energy", "Add the log energy as the first column");
    flags.Add(options.htk_compat, "htk-compat", "Put the energy last");
    flags.Add(options.use_log_fbank, "use-log-fbank", "Take the logarithm of the filters' outputs");
    flags.Add(options.use_power, "use-power", "Filter the power spectrum, not the magnitudes");
  }
}

void ParseFeatureConfig(std::string config, feat::FeatureSettings& features) {
  features.config = std::move(config);
  Flags flags = FlagsOf(features);
  for (const std::string_view line : Split(Trim(features.config), '\n')) flags.Apply(line);
}

void ReadFeatureConfig(const std::string& path, feat::FeatureSettings& features) {
  FlagsOf(features).ApplyFile(path);
  WithContext(path, [&] { feat::FeatureExtractor{*features.options}; });
  features.config.clear();
  ForEachLine(path, [&](std::string_view line) {
    const std::string_view option = Trim(line.substr(0, line.find('#')));
    if (!option.empty()) features.config += fmt::format("{}\n", option);
  });
}

}  // namespace doppio::recognizer
