#pragma once

#include <string_view>
#include <vector>

#include "nnet3bin/common/command-line.h"

namespace doppio::nnet3bin {

struct Tool {
  std::string_view name;
  void (*run)(CommandLine& cli);
};

// One entry per source file of src/nnet3bin; the build writes the list.
std::vector<Tool> AllTools();

}  // namespace doppio::nnet3bin
