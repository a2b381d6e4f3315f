// Options of the tools that run a network.
#pragma once

#include <string>

#include "base/flags.h"
#include "nnet3/plan/executor.h"

namespace doppio {

// Kaldi's --optimization.* and --computation.debug, and with `compiler` also --compiler.*, all without effect.
void IgnoreCompilerFlags(Flags& flags, bool compiler);

// --profile
class Profiler {
 public:
  void Declare(Flags& flags);

  // Null unless the flag was given.
  Profile* profile() { return enabled_ ? &profile_ : nullptr; }

  // Logs the time by kind of command, then by node or component.
  void Report() const;

 private:
  bool enabled_ = false;
  Profile profile_;
};

// A flag that names a cache of Kaldi's compiler for reading. Giving it causes a warning, and nothing else.
void IgnoreCompilerCache(Flags& flags, const std::string& name);

}  // namespace doppio
