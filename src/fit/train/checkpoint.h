// All that a run has done so far, in one file.
//
// Training goes in rounds. Each starts from a checkpoint that was read back from the disk, with a new Trainer, so a run
// that was never interrupted does exactly what a resumed one does. The optimizer starts afresh in each round, as it
// does in each of Kaldi's iterations.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "fit/train/targets.h"
#include "nnet3/graph/nnet.h"

namespace doppio::fit {

// The next minibatch, in the list that EpochPlanner gives for the epoch.
struct Position {
  int32_t epoch = 0;
  int32_t minibatch = 0;
};

// The figures of one round. NaN stands for one that was not measured.
struct RoundRecord {
  double epoch = 0;    // At its end.
  double seconds = 0;  // Of training so far.
  double learning_rate = NAN;
  double dropout = NAN;
  double train_objective = NAN;
  double valid_objective = NAN;
  double word_error_rate = NAN;  // In percent, on the validation utterances.
  DoubleMatrix renorm;  // A row for each BatchRenormComponent: R, D, and the shares of r and d that are clipped.
};

struct Checkpoint {
  static constexpr int32_t kFormatVersion = 1;

  Position position;
  std::vector<RoundRecord> rounds;
  int32_t num_threads = 0;  // The result depends on it in its last bits.
  bool realigned = false;
  Targets targets;
  Nnet nnet;
  int32_t num_averaged = 0;
  Nnet average;  // Of the networks at the ends of that many rounds.
};

// The form that passes between ranks.
void Read(Reader& in, Checkpoint& checkpoint);
void Write(Writer& out, const Checkpoint& checkpoint);

// The file ends in a digest of all before it, so that a run never goes on from damaged numbers.
void WriteCheckpoint(const std::string& path, const Checkpoint& checkpoint);
Checkpoint ReadCheckpoint(const std::string& path);

}  // namespace doppio::fit
