// A made-up language that a tiny network learns in a second: each letter is a tone, and a word is its letters in turn.
#pragma once

#include <string>
#include <vector>

#include "io/matrix.h"
#include "support/workspace.h"

namespace doppio::testing {

struct Spoken {
  Vector samples;
  std::vector<std::pair<double, double>> times;  // Of each word, in seconds.
};

// Words have the letters a to e.
Spoken SpeakTones(const std::string& sentence, int32_t sample_rate, int64_t seed);

// A data directory of this many sentences at 8 kHz, with its audio in it, and a small network in tiny.xconfig.
void WriteToneCorpus(const Workspace& work, const std::string& name, int32_t count, int64_t seed);

// The start of a command that trains well on 60 such sentences.
inline const std::string kFitTones = "nnet3-fit --num-threads=1 --network=tiny.xconfig --frames-per-minibatch=600 ";

}  // namespace doppio::testing
