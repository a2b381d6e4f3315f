// Options of the tools that run a network.
#pragma once

#include <string>

#include "data/ivector-table.h"
#include "nnet3/infer/inference.h"
#include "nnet3/plan/executor.h"
#include "nnet3bin/common/tool.h"
#include "recognizer/folder/decoder-flags.h"

namespace doppio::nnet3bin {

// --profile
class Profiler {
 public:
  explicit Profiler(CommandLine& cli);

  // Null unless the flag was given.
  nnet3::Profile* profile() { return enabled_ ? &profile_ : nullptr; }

  // Logs the time by kind of command, then by node or component.
  void Report() const;

 private:
  bool enabled_ = false;
  nnet3::Profile profile_;
};

// A flag that names a cache of Kaldi's compiler for reading. Giving it causes a warning, and nothing else.
void IgnoreCompilerCache(CommandLine& cli, const std::string& name);

// The flags that go with its chunking.
void Declare(CommandLine& cli, nnet3::InferenceOptions& options);
void Declare(CommandLine& cli, data::IvectorOptions& options);

}  // namespace doppio::nnet3bin
