// Makes chain examples from features and supervision. An utterance or chunk that cannot be trained on is left out with
// a warning that gives the reason, and counted.
#pragma once

#include <cstdint>
#include <string>

#include "base/flags.h"
#include "train/egs/utterance-source.h"

namespace doppio {

struct ChainEgsOptions {
  GetEgsOptions common;
  std::string transition_model;  // Makes the examples unconstrained.
  std::string deriv_weights;
  float normalization_fst_scale = 1;
  int32_t supervision_length_tolerance = 1;
  bool long_key = false;

  void Declare(Flags& flags);
};

struct ChainEgsFiles {
  std::string normalization_fst;  // May be empty.
  std::string features;
  std::string supervision;  // Or training graphs, for flat-start examples.
  std::string examples;
};

// Cuts utterances into chunks.
void GetChainExamples(const ChainEgsOptions& options, const ChainEgsFiles& files);

// One example for each utterance, padded or cut by a few frames to the nearest of the allowed lengths.
void GetFlatStartExamples(const GetEgsOptions& options, const std::string& transition_model,
                          const ChainEgsFiles& files);

}  // namespace doppio
