#include "decoder/network-scorer.h"

#include <algorithm>

#include "base/error.h"
#include "base/threads.h"
#include "decoder/decode-table.h"
#include "nnet3/model/operations.h"

namespace doppio {

NetworkScorer::NetworkScorer(const std::string& model_file, const InferenceOptions& options,
                             const IvectorOptions& ivectors)
    : model_(ReadAcousticModel(model_file)), ivectors_(ivectors) {
  WithContext(model_file, [&] {
    if (model_.OutputDim() != transitions().NumPdfs()) {
      Fail("the network has {} outputs, but the transition model has {} pdfs", model_.OutputDim(),
           transitions().NumPdfs());
    }
    PrepareForTest(model_.nnet);
    for (int i = 0; i < NumThreads(); ++i)
      workers_.push_back(std::make_unique<Inference>(model_.nnet, options, model_.priors));
  });
}

ScoreTask NetworkScorer::Prepare(const std::string& key, Matrix features, Tally& tally) {
  std::optional<Ivectors> ivectors = ivectors_.Find(key);
  if (!ivectors) {
    tally.Skip(key, "it has no i-vector");
    return {};
  }
  return [this, features = std::move(features), ivectors = std::move(*ivectors)](int64_t worker) {
    return workers_[worker]->Compute(features, ivectors);
  };
}

void AddDecoderThreadsFlag(Flags& flags) {
  auto threads = std::make_shared<int32_t>(1);
  flags.Add(*threads, "num-threads", "Utterances to decode at once").Between(0, 1024);
  flags.AfterParsing([threads] { SetNumThreads(std::max(*threads, 1)); });
}

void DecodeWithNetwork(CommandLine& cli, InferenceOptions options) {
  IvectorOptions ivectors;
  DecodeJob job;
  cli.Add(options);
  cli.Add(ivectors);
  job.Parse(cli, "features-rspecifier");

  NetworkScorer scorer(job.model, options, ivectors);
  DecodeTable(job, scorer.transitions(), options.acoustic_scale, scorer);
}

}  // namespace doppio
