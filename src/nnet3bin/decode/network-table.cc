#include "nnet3bin/decode/network-table.h"

#include <algorithm>
#include <filesystem>

#include "io/folders.h"
#include "recognizer/folder/kaldi-folder.h"
#include "recognizer/folder/model-folder.h"

namespace doppio::nnet3bin {

// The topology alone does not tell the factor, so only a model's folder can.
void SuitToChainModel(const Flags& flags, const std::string& model_file, const hmm::TransitionModel& model,
                      float& acoustic_scale, int32_t& frame_subsampling_factor) {
  const bool has_factor = flags.Given("frame-subsampling-factor");
  if (model.topology().IsPlain() || (has_factor && flags.Given("acoustic-scale"))) return;
  const std::string folder = std::filesystem::path(model_file).parent_path() / ".";
  recognizer::ModelSettings settings{.frame_subsampling_factor = frame_subsampling_factor};
  if (!has_factor && model_file.ends_with(".mdl")) {
    recognizer::ReadKaldiSubsampling(folder, settings);
    if (recognizer::IsModelFolder(folder) && io::PathExists(folder + "/tree"))
      settings = recognizer::ReadModelSettings(folder);
  }
  if (settings.frame_subsampling_factor == 1) {
    if (!has_factor)
      Log("This seems to be a chain model; those need --acoustic-scale=1, and usually --frame-subsampling-factor=3");
    return;
  }
  frame_subsampling_factor = settings.frame_subsampling_factor;
  if (!flags.Given("acoustic-scale")) acoustic_scale = 1;
  Log("This is a chain model, so it gets --acoustic-scale={:g} and --frame-subsampling-factor={}", acoustic_scale,
      frame_subsampling_factor);
}

NetworkTable::NetworkTable(const Flags& flags, const std::string& model_file, nnet3::InferenceOptions& options,
                           const data::IvectorOptions& ivectors)
    : model_(nnet3::ReadAcousticModel(model_file)), ivectors_(ivectors), network_(WithContext(model_file, [&] {
        SuitToChainModel(flags, model_file, model_.transitions, options.acoustic_scale,
                         options.frame_subsampling_factor);
        model_.PrepareForSearch();
        return nnet3::Inference(model_.nnet, options, model_.priors);
      })) {}

std::unique_ptr<recognizer::NetworkScorer> NetworkTable::Open(const std::string& key, Matrix features, Tally& tally) {
  std::optional<feat::Ivectors> ivectors = ivectors_.Find(key);
  if (ivectors) return std::make_unique<recognizer::NetworkScorer>(network_, std::move(features), std::move(*ivectors));
  tally.Skip(key, "it has no i-vector");
  return nullptr;
}

void AddDecoderThreadsFlag(CommandLine& cli) {
  int& threads = cli.context().threads;
  threads = 1;
  cli.Add(threads, "num-threads", "Utterances to decode at once").Between(0, 1024);
  cli.AfterParsing([&threads] { threads = std::max(threads, 1); });
}

void DecodeWithNetwork(CommandLine& cli, nnet3::InferenceOptions options, DecodeJob job) {
  data::IvectorOptions ivectors;
  Declare(cli, options);
  Declare(cli, ivectors);
  job.Parse(cli, "features-rspecifier");

  NetworkTable network(cli, job.model, options, ivectors);
  DecodeTable(job, network.transitions(), options.acoustic_scale,
              {std::bind_front(&NetworkTable::Open, &network), [&] { network.Close(); }});
}

}  // namespace doppio::nnet3bin
