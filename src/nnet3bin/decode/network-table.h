// An acoustic model over a table of features, for the tools that search.
#pragma once

#include <memory>
#include <string>

#include "nnet3/model/acoustic-model.h"
#include "nnet3bin/common/context-flags.h"
#include "nnet3bin/common/network-flags.h"
#include "nnet3bin/decode/decode-table.h"
#include "recognizer/network-scorer.h"

namespace doppio::nnet3bin {

// Kaldi's defaults for these two flags are for frame-level models, and give a chain model many times the errors. So
// such a model gets its own values for those that are not given.
void SuitToChainModel(const Flags& flags, const std::string& model_file, const hmm::TransitionModel& model,
                      float& acoustic_scale, int32_t& frame_subsampling_factor);

class NetworkTable {
 public:
  // It changes the options as SuitToChainModel does.
  NetworkTable(const Flags& flags, const std::string& model_file, nnet3::InferenceOptions& options,
               const data::IvectorOptions& ivectors);

  const hmm::TransitionModel& transitions() const { return model_.transitions; }

  // Null if the utterance has no i-vector, which the tally is told.
  std::unique_ptr<recognizer::NetworkScorer> Open(const std::string& key, Matrix features, Tally& tally);
  void Close() { ivectors_.Close(); }

 private:
  nnet3::AcousticModel model_;
  data::IvectorLookup ivectors_;
  nnet3::Inference network_;
};

// All of nnet3-latgen-faster but its usage text and its flags for threads.
void DecodeWithNetwork(CommandLine& cli, nnet3::InferenceOptions options = {}, DecodeJob job = {});

// Declares --num-threads with Kaldi's default of 1, for the tools that scripts start with a count of their own.
void AddDecoderThreadsFlag(CommandLine& cli);

}  // namespace doppio::nnet3bin
