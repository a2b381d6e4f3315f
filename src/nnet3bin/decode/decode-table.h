// The loop that the lattice-generating tools share.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "decoder/decode.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

struct DecodeJob {
  decoder::DecodeOptions options;
  std::string word_symbol_table;

  std::string model;
  std::string graph;      // A file, or a table with a graph for each utterance.
  bool composed = false;  // Whether that is HCLr, and the next two are given.
  std::string grammar;
  std::string disambiguation;
  std::string input;
  std::string lattices;
  std::string words;  // These two may be empty.
  std::string alignments;

  // Declares the search flags and parses the command line. `input_name` is for the usage text.
  void Parse(CommandLine& cli, std::string_view input_name);
};

struct TableScores {
  // For each utterance in turn, from an input that is not empty. If it returns null, it has told the tally why.
  std::function<std::unique_ptr<decoder::Scorer>(const std::string& key, Matrix input, Tally& tally)> open;

  // Reports a fault that only shows after the last utterance, such as a failed pipe.
  std::function<void()> close = [] {};
};

// Scores and searches several utterances at once, on NumThreads() threads, and writes them in order.
void DecodeTable(const DecodeJob& job, const hmm::TransitionModel& model, float acoustic_scale,
                 const TableScores& scores);

}  // namespace doppio::nnet3bin
