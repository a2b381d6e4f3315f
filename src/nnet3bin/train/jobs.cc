#include "nnet3bin/train/jobs.h"

#include <algorithm>

#include "cudamatrix/device/report.h"
#include "nnet3/model/operations.h"
#include "nnet3/model/raw-model.h"
#include "nnet3bin/common/context-flags.h"

namespace doppio::nnet3bin {

std::unique_ptr<Minibatch> FrameMinibatchReader::Next(const Nnet& nnet) {
  auto hand = dealer_.Next();
  if (!hand) return nullptr;
  auto minibatch = MakeFrameMinibatch(hand->name, hand->example, nnet, scratch_);
  minibatch->set_shard(hand->shard);
  return minibatch;
}

void ChainMinibatchReader::ReportFailures() const {
  WithContext(dealer_.rspecifier(), [&] { objective_.ReportFailures(); });
}

std::unique_ptr<Minibatch> ChainMinibatchReader::Next(const Nnet& nnet) {
  auto hand = dealer_.Next();
  if (!hand) {
    ReportFailures();
    return nullptr;
  }
  auto minibatch = objective_.MakeMinibatch(hand->name, std::move(hand->example), nnet);
  minibatch->set_shard(hand->shard);
  return minibatch;
}

void TrainModel(TrainerOptions options, Profiler& profiler, const std::string& rxfilename, MinibatchReader& reader,
                const std::string& wxfilename, bool binary) {
  Nnet nnet = ReadNnet(rxfilename);
  std::optional<Output> output;
  if (cluster::CurrentRanks().leads()) output.emplace(wxfilename);
  options.profile = profiler.profile();
  Trainer trainer(options, nnet);
  while (const std::unique_ptr<Minibatch> minibatch = reader.Next(nnet)) trainer.Train(*minibatch);
  trainer.Finish();
  WithContext("after training", [&] { CheckFinite(nnet); });
  if (std::all_of(trainer.totals().begin(), trainer.totals().end(), [](const Score& s) { return s.weight == 0; })) {
    FailNothingDone("all the examples' targets have weight 0, so there was nothing to learn from");
  }
  trainer.LogTotals();
  profiler.Report();
  cudamatrix::LogDeviceReport();
  if (output) output->CommitObject(nnet, binary);
  Log("Wrote the model to {}", wxfilename);
}

void Declare(CommandLine& cli, ComputeProbOptions& options) {
  Declare(cli, options.accuracy);
  AddThreadsFlag(cli);
  cli.Add(options.batchnorm_test_mode, "batchnorm-test-mode",
          "Normalize with the stored statistics, not the minibatch's");
  cli.Add(options.dropout_test_mode, "dropout-test-mode", "Turn dropout and masks off");
}

void ComputeProb(const ComputeProbOptions& options, const std::string& rxfilename, MinibatchReader& reader) {
  Nnet nnet = ReadNnet(rxfilename);
  if (options.batchnorm_test_mode) SetBatchNormTestMode(true, nnet);
  if (options.dropout_test_mode) SetDropoutTestMode(true, nnet);
  nnet3::Executor executor(nnet);
  std::vector<Score> totals;
  for (int64_t position = 0; const std::unique_ptr<Minibatch> minibatch = reader.Next(nnet); ++position) {
    Accumulate(train::ScoreMinibatch(*minibatch, position, options.accuracy.compute_accuracy, executor), totals);
  }
  train::LogScores(totals, options.accuracy);
}

}  // namespace doppio::nnet3bin
