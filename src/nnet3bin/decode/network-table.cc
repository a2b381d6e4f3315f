#include "nnet3bin/decode/network-table.h"

#include <algorithm>

namespace doppio::nnet3bin {

NetworkTable::NetworkTable(const std::string& model_file, const nnet3::InferenceOptions& options,
                           const data::IvectorOptions& ivectors)
    : model_(nnet3::ReadAcousticModel(model_file)), ivectors_(ivectors), network_(WithContext(model_file, [&] {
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

  NetworkTable network(job.model, options, ivectors);
  DecodeTable(job, network.transitions(), options.acoustic_scale,
              {std::bind_front(&NetworkTable::Open, &network), [&] { network.Close(); }});
}

}  // namespace doppio::nnet3bin
