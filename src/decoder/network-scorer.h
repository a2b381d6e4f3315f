// Scores from an acoustic model, and the command line of the tools that decode with one.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/command-line.h"
#include "decoder/scorer.h"
#include "nnet3/model/acoustic-model.h"
#include "nnet3/model/inference.h"

namespace doppio {

class NetworkScorer final : public Scorer {
 public:
  // It is an Error if the network's output does not have the transition model's number of pdfs.
  NetworkScorer(const std::string& model_file, const InferenceOptions& options, const IvectorOptions& ivectors);
  NetworkScorer(const NetworkScorer&) = delete;
  NetworkScorer& operator=(const NetworkScorer&) = delete;

  const TransitionModel& transitions() const { return model_.transitions; }

  ScoreTask Prepare(const std::string& key, Matrix features, Tally& tally) override;
  void Close() override { ivectors_.Close(); }

 private:
  AcousticModel model_;
  IvectorLookup ivectors_;
  std::vector<std::unique_ptr<Inference>> workers_;
};

// All of nnet3-latgen-faster but its usage text and its flags for threads.
void DecodeWithNetwork(CommandLine& cli, InferenceOptions options = {});

// Declares --num-threads with Kaldi's default of 1, for the tools that scripts start with a count of their own.
void AddDecoderThreadsFlag(Flags& flags);

}  // namespace doppio
