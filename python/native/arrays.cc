// Samples, features and the outputs of networks.

#include <nanobind/stl/unique_ptr.h>

#include "audio/resample.h"
#include "native/calls.h"
#include "nnet3/infer/inference.h"
#include "nnet3/model/folding.h"
#include "nnet3/model/raw-model.h"
#include "recognizer/folder/feature-config.h"

namespace doppio::python {
namespace {

Vector SamplesAt(const audio::Wave& wave, double rate) {
  const std::span<const float> samples = wave.samples.values();
  return rate == wave.sample_rate ? Vector(samples.begin(), samples.end())
                                  : audio::Resample(samples, wave.sample_rate, rate);
}

std::tuple<ArrayOut<float>, int32_t> ReadAudio(const std::filesystem::path& path, std::optional<int32_t> rate) {
  Vector samples = Released(MakeContext(), [&] {
    const audio::Wave wave = ReadMixed(path);
    rate = rate.value_or(wave.sample_rate);
    Vector converted = SamplesAt(wave, *rate);
    for (float& sample : converted) sample /= 32768;
    return converted;
  });
  return {ToArray(std::move(samples)), *rate};
}

ArrayOut<float> ComputeFeatures(const Audio& audio, bool mfcc, const std::vector<Text>& given) {
  return ToArray(Released(MakeContext(), [&] {
    feat::FeatureOptions options(mfcc ? feat::FeatureType::kMfcc : feat::FeatureType::kFbank);
    Flags flags;
    recognizer::Declare(flags, options);
    ApplyOptions(given, flags);
    const audio::Wave wave = ReadMixed(audio);
    if (!flags.Given("sample-frequency")) options.frame.sample_frequency = static_cast<float>(wave.sample_rate);
    const feat::FeatureExtractor extractor(options);
    Matrix features = extractor.Compute(SamplesAt(wave, options.frame.sample_frequency), {});
    return features.empty() ? Matrix(0, options.Dim()) : std::move(features);
  }));
}

class Network : Pinned {
 public:
  Network(const std::string& path, int32_t factor)
      : nnet_(Compiled(path)), inference_(nnet_, {.acoustic_scale = 1, .frame_subsampling_factor = factor}) {}

  ArrayOut<float> Compute(const ArrayIn<float, 2>& features, const std::optional<ArrayIn<float, 2>>& ivectors,
                          int32_t period) const {
    return ToArray(Released(context_, [&] {
      if (features.shape(0) == 0) return Matrix(0, inference_.OutputDim());
      return inference_.Compute(Copied<float>(features), {ivectors ? Copied<float>(*ivectors) : Matrix(), period});
    }));
  }

 private:
  // The path is taken literally, and never as a command.
  static Nnet Compiled(const std::string& path) {
    ByteReader bytes(OpenFile(path), path);
    Nnet nnet;
    WithContext(path, [&] {
      Reader in = Reader::Detect(bytes);
      Read(in, nnet);
      CheckFinite(nnet);
      nnet3::CompileForInference(nnet);
    });
    return nnet;
  }

  Context context_ = CurrentContext();
  Nnet nnet_;
  nnet3::Inference inference_;
};

std::unique_ptr<Network> OpenNetwork(const std::filesystem::path& path, int32_t factor, int threads) {
  if (factor < 1 || factor > 100)
    Fail(ErrorKind::kBadSetting, "`frame_subsampling_factor` is {}, but must be from 1 to 100", factor);
  return Released(MakeContext(threads), [&] { return std::make_unique<Network>(path, factor); });
}

}  // namespace

void DefineArrays(nb::module_& module) {
  using namespace nb::literals;
  module.def("read_audio", ReadAudio, "path"_a, "sample_rate"_a.none());
  module.def("compute_features", ComputeFeatures, "audio"_a, "mfcc"_a, "options"_a);
  nb::class_<Network>(module, "Network")
      .def("compute", &Network::Compute, "features"_a, "ivectors"_a.none(), "period"_a);
  module.def("open_network", OpenNetwork, "path"_a, "factor"_a, "threads"_a);
}

}  // namespace doppio::python
