#pragma once

#include "nnet3/model/edits.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

inline void Declare(CommandLine& cli, nnet3::EditOptions& options) {
  constexpr double kLargest = 1e30;
  cli.Add(options.nnet_config, "nnet-config", "Config lines that add to the network, or replace parts of it");
  cli.Add(options.learning_rate, "learning-rate",
          "If not negative, sets every learning rate to this times the component's factor")
      .AtMost(kLargest);
  cli.Add(options.scale, "scale", "Multiplies the parameters and statistics").Between(-kLargest, kLargest);
  cli.Add(options.edits_config, "edits-config", "File of edit directives, one to a line");
  cli.Add(options.edits, "edits",
          "Edit directives, separated by ';', such as 'set-dropout-proportion name=* proportion=0.1'");
  cli.Add(options.prepare_for_test, "prepare-for-test", "Put normalization, dropout and masks in test mode");
  cli.Add(options.export_kaldi, "export-kaldi", "Rewrite what Kaldi lacks, keeping the test-mode output");
}

}  // namespace doppio::nnet3bin
