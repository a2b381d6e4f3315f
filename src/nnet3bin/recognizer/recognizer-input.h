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

}  // namespace doppio::nnet3bin
