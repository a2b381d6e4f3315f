// The loop that the lattice-generating tools share.
#pragma once

#include <string>

#include "base/command-line.h"
#include "decoder/decode.h"
#include "decoder/scorer.h"

namespace doppio {

struct DecodeJob {
  DecodeOptions options;
  std::string word_symbol_table;

  std::string model;
  std::string graph;  // A file, or a table with a graph for each utterance.
  std::string input;
  std::string lattices;
  std::string words;  // These two may be empty.
  std::string alignments;

  // Declares the search flags and parses the command line. `input_name` is for the usage text.
  void Parse(CommandLine& cli, std::string_view input_name);
};

// Scores and searches several utterances at once, on NumThreads() threads, and writes them in order.
void DecodeTable(const DecodeJob& job, const TransitionModel& model, float acoustic_scale, Scorer& scorer);

}  // namespace doppio
