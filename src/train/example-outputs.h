// Runs a network over examples for its output, not for an objective.
#pragma once

#include <string>

#include "base/flags.h"

namespace doppio {

struct ExampleOutputOptions {
  bool apply_exp = false;
  std::string output_name = "output";

  void Declare(Flags& flags);
};

// One matrix for each example, with a row for each row of its targets.
void WriteExampleOutputs(const ExampleOutputOptions& options, const std::string& model_rxfilename,
                         const std::string& examples_rspecifier, const std::string& wspecifier);

}  // namespace doppio
