#include "nnet3bin/decode/network-table.h"

#include <algorithm>

#include "base/error.h"
#include "nnet3bin/decode/decode-table.h"

namespace doppio {

NetworkTable::NetworkTable(const std::string& model_file, const InferenceOptions& options,
                           const IvectorOptions& ivectors)
    : model_(ReadAcousticModel(model_file)), ivectors_(ivectors), network_(WithContext(model_file, [&] {
        model_.PrepareForSearch();
        return Inference(model_.nnet, options, model_.priors);
      })) {}

std::unique_ptr<NetworkScorer> NetworkTable::Open(const std::string& key, Matrix features, Tally& tally) {
  std::optional<Ivectors> ivectors = ivectors_.Find(key);
  if (ivectors) return std::make_unique<NetworkScorer>(network_, std::move(features), std::move(*ivectors));
  tally.Skip(key, "it has no i-vector");
  return nullptr;
}

void AddDecoderThreadsFlag(CommandLine& cli) {
  int& threads = cli.context().threads;
  threads = 1;
  cli.Add(threads, "num-threads", "Utterances to decode at once").Between(0, 1024);
  cli.AfterParsing([&threads] { threads = std::max(threads, 1); });
}

void DecodeWithNetwork(CommandLine& cli, InferenceOptions options) {
  IvectorOptions ivectors;
  DecodeJob job;
  Declare(cli, options);
  Declare(cli, ivectors);
  job.Parse(cli, "features-rspecifier");

  NetworkTable network(job.model, options, ivectors);
  DecodeTable(job, network.transitions(), options.acoustic_scale,
              {std::bind_front(&NetworkTable::Open, &network), [&] { network.Close(); }});
}

}  // namespace doppio
