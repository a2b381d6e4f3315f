#include "nnet3bin/feat/compute-features.h"

#include <cmath>
#include <map>
#include <optional>
#include <unordered_set>

#include "audio/resample.h"
#include "audio/wave.h"
#include "feat/cmvn.h"
#include "feat/feature-extractor.h"
#include "feat/foreign-features.h"
#include "recognizer/folder/feature-config.h"

namespace doppio::nnet3bin {
namespace {

struct ComputeFeaturesOptions {
  explicit ComputeFeaturesOptions(feat::FeatureType type) : features(type) {}

  feat::FeatureOptions features;
  bool allow_downsample = false;
  bool allow_upsample = false;
  int32_t channel = -1;
  float min_duration = 0;
  bool subtract_mean = false;
  std::string output_format = "kaldi";
  float vtln_warp = 1;
  std::string vtln_map;
  std::string utt2spk;
  std::string write_utt2dur;
  int32_t srand = 0;
};

class FeatureWriter {
 public:
  FeatureWriter(const ComputeFeaturesOptions& options, const std::string& wspecifier) : options_(options.features) {
    if (options.output_format == "htk") {
      htk_.emplace(wspecifier);
    } else {
      kaldi_.emplace(wspecifier);
    }
  }

  void Write(const std::string& key, Matrix features) {
    if (kaldi_) return kaldi_->Write(key, features);
    const uint16_t base =
        options_.type == feat::FeatureType::kMfcc ? feat::HtkFeatures::kMfcc : feat::HtkFeatures::kFbank;
    const uint16_t kind = base | (options_.use_energy ? feat::HtkFeatures::kWithEnergy : feat::HtkFeatures::kWithC0);
    htk_->Write(key, {std::move(features), static_cast<int32_t>(std::lround(options_.frame.frame_shift * 1e4)), kind});
  }

  void Commit() { kaldi_ ? kaldi_->Commit() : htk_->Commit(); }

 private:
  const feat::FeatureOptions& options_;
  std::optional<io::TableWriter<Matrix>> kaldi_;
  std::optional<io::TableWriter<feat::HtkFeatures>> htk_;
};

std::optional<std::string> ReasonToSkip(const ComputeFeaturesOptions& options, const audio::Wave& wave) {
  if (wave.seconds() < options.min_duration) {
    return fmt::format("it lasts {:g} seconds, less than --min-duration={}", wave.seconds(), options.min_duration);
  }
  if (options.channel >= wave.channels()) {
    return fmt::format("it has {} channels, counted from 0, but --channel={}", wave.channels(), options.channel);
  }
  const auto rate = static_cast<float>(wave.sample_rate);
  const float wanted = options.features.frame.sample_frequency;
  if (rate == wanted || (rate > wanted ? options.allow_downsample : options.allow_upsample)) return std::nullopt;
  return fmt::format("its sample rate is {} Hz, but --sample-frequency={}; --allow-{}sample=true resamples it", rate,
                     wanted, rate > wanted ? "down" : "up");
}

Matrix ComputeUtterance(const ComputeFeaturesOptions& options, const feat::FeatureExtractor& extractor,
                        const std::string& key, const audio::Wave& wave) {
  if (options.channel < 0 && wave.channels() > 1) {
    Warn("Key '{}' has {} channels; using channel 0, since --channel is not given", key, wave.channels());
  }
  std::span<const float> samples = wave.samples.Row(std::max(options.channel, 0));
  Vector resampled;
  if (const double wanted = options.features.frame.sample_frequency; wave.sample_rate != wanted) {
    samples = resampled = audio::Resample(samples, wave.sample_rate, wanted);
  }
  Matrix features = extractor.Compute(samples, RandomStream(options.srand).Fork(key));
  if (features.empty()) {
    Warn("Key '{}' has {} samples, too short for one frame; its features are empty", key, samples.size());
  } else if (options.subtract_mean) {
    DoubleMatrix stats;
    feat::AccumulateCmvnStats(features, {}, stats);
    feat::ApplyCmvnStats({}, stats, features);
  }
  return features;
}

void ComputeFeatureTable(const ComputeFeaturesOptions& options, const std::string& wav_rspecifier,
                         const std::string& wspecifier) {
  std::map<float, feat::FeatureExtractor> extractors;  // By VTLN factor
  extractors.try_emplace(options.vtln_warp, options.features, options.vtln_warp);
  if (options.vtln_map.empty() && !options.utt2spk.empty()) Fail("--utt2spk has no use without --vtln-map");
  std::optional<io::TableLookup<float>> warps;
  if (!options.vtln_map.empty()) warps.emplace(options.vtln_map, options.utt2spk);
  FeatureWriter writer(options, wspecifier);
  std::optional<io::TableWriter<double>> durations;
  if (!options.write_utt2dur.empty()) durations.emplace(options.write_utt2dur);

  Tally tally(wav_rspecifier);
  std::unordered_set<std::string> keys;
  io::TableReader<audio::Wave> reader(wav_rspecifier);
  for (const io::TableEntry<audio::Wave>& entry : reader) {
    const auto& [key, wave] = entry;
    if (!keys.insert(key).second) Warn("Key '{}' is repeated ({}); writing it again", key, reader.origin());
    audio::WarnIfCutShort(key, reader.origin(), wave);
    const float* warp = warps ? warps->Find(key) : &options.vtln_warp;
    if (const auto reason = warp != nullptr ? ReasonToSkip(options, wave) : "it has no factor in --vtln-map") {
      tally.Skip(key, *reason);
      continue;
    }
    writer.Write(key, WithContext(reader.origin() + ": utterance", key, [&] {
                   if (!(*warp > 0)) Fail("its VTLN factor is {}, and must be positive", *warp);
                   const auto extractor = extractors.try_emplace(*warp, options.features, *warp).first;
                   return ComputeUtterance(options, extractor->second, entry.key, entry.value);
                 }));
    if (durations) durations->Write(key, wave.seconds());
    tally.Done();
  }
  if (warps) warps->Close();
  tally.Finish();
  writer.Commit();
  if (durations) durations->Commit();
}

}  // namespace

void ComputeFeatures(CommandLine& cli, feat::FeatureType type) {
  ComputeFeaturesOptions options(type);
  recognizer::Declare(cli, options.features);
  cli.Add(options.allow_downsample, "allow-downsample", "Resample audio whose rate is above --sample-frequency");
  cli.Add(options.allow_upsample, "allow-upsample", "Resample audio whose rate is below --sample-frequency");
  cli.Add(options.channel, "channel", "Channel to use, from 0; -1 expects only one").AtLeast(-1);
  cli.Add(options.min_duration, "min-duration", "Skip audio shorter than this many seconds");
  cli.Add(options.subtract_mean, "subtract-mean", "Subtract each utterance's mean from its features");
  cli.Add(options.output_format, "output-format", "Form of each table entry").OneOf({"kaldi", "htk"});
  cli.Add(options.vtln_warp, "vtln-warp", "VTLN factor, where there is no --vtln-map").Positive();
  cli.Add(options.vtln_map, "vtln-map", "Rspecifier of VTLN factors, by utterance or with --utt2spk by speaker");
  cli.Add(options.utt2spk, "utt2spk", "Rspecifier of each utterance's speaker, for --vtln-map");
  cli.Add(options.write_utt2dur, "write-utt2dur", "Wspecifier for the duration of each utterance, in seconds");
  cli.Add(options.srand, "srand", "Random seed; the dither depends only on it and the utterance's key");
  const auto [input, output] = cli.Parse("wav-rspecifier", "features-wspecifier");
  ComputeFeatureTable(options, input, output);
}

}  // namespace doppio::nnet3bin
