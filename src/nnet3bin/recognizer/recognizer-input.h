// What nnet3-transcribe and nnet3-align take, and what they check of it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/ivector-table.h"
#include "data/utterance-audio.h"
#include "nnet3bin/common/tool.h"
#include "recognizer/model.h"

namespace doppio::nnet3bin {

// --raw-rate and --raw-channels
void Declare(CommandLine& cli, data::RawFormat& raw);

struct UtteranceList {
  std::vector<data::Utterance> usable;
  std::vector<data::DataFault> skipped;  // One for each.
};

// Of files and data directories.
UtteranceList ListUtterances(const recognizer::Model& model, std::span<const std::string> inputs);

// Each fails if the model lacks them.
void RequireTimes(const recognizer::Model& model, const std::string& folder, const std::string& use);
void RequireIvectors(const recognizer::Model& model, const std::string& folder, const data::IvectorOptions& tables);

// Warns of the first audio that lacks the top of the model's band.
class BandCheck {
 public:
  explicit BandCheck(const recognizer::Model& model);

  void Check(const data::Utterance& utterance, data::Band band);

 private:
  float top_ = 0;  // Until it has warned.
};

}  // namespace doppio::nnet3bin
