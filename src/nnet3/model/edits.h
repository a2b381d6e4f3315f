// Changes to a trained network: what nnet3-copy and nnet3-am-copy can do.
#pragma once

#include <span>
#include <string>

#include "nnet3/graph/nnet.h"

namespace doppio::nnet3 {

// Runs the directives in order. A pattern that matches nothing gives a warning.
void ApplyEdits(std::span<const ConfigLine> directives, Nnet& nnet);

// Directives that are separated by ';'.
void ApplyEdits(std::string directives, Nnet& nnet);

struct EditOptions {
  std::string nnet_config;
  float learning_rate = -1;
  float scale = 1;
  std::string edits_config;
  std::string edits;
  bool prepare_for_test = false;
  bool export_kaldi = false;

  // In the order of the members.
  void ApplyTo(Nnet& nnet) const;
};

}  // namespace doppio::nnet3
