// A tool's command line: `tool [--name=value ...] argument ...`, with --config, --help, --print-args, --verbose and
// --version for all.
#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "base/context.h"
#include "base/flags.h"

namespace doppio::nnet3bin {

// Thrown to end a tool that has nothing more to say, as after --help.
struct ExitRequest {
  int status = 0;
};

class CommandLine : public Flags {
 public:
  static constexpr size_t kUnlimited = std::numeric_limits<size_t>::max();

  // The first argument is the tool's name. Flags change the context, which should be the current one.
  CommandLine(std::vector<std::string> arguments, Context& context);

  Context& context() { return context_; }

  // What the tool does, and a whole command that shows it.
  void Usage(std::string_view description, std::string_view example);

  // Applies the options and returns exactly one positional argument per name.
  template <typename... Names>
  std::array<std::string, sizeof...(Names)> Parse(Names... names) {
    std::string synopsis;
    ((synopsis += std::string(synopsis.empty() ? "<" : " <") + names + ">"), ...);
    std::vector<std::string> found = ParseBetween(sizeof...(Names), sizeof...(Names), synopsis);
    std::array<std::string, sizeof...(Names)> positional;
    std::move(found.begin(), found.end(), positional.begin());
    return positional;
  }

  // The same for a varying number. The synopsis is shown in the usage, as in "<nnet-in>... <nnet-out>".
  std::vector<std::string> ParseBetween(size_t least, size_t most, std::string_view synopsis);

 private:
  void PrintUsage(std::string_view synopsis) const;
  void EchoArguments() const;
  void RefuseStrayOptions(const std::vector<std::string>& positional) const;

  std::vector<std::string> arguments_;
  Context& context_;
  std::string description_;
  std::string example_;
  std::string config_;
  bool help_ = false;
  bool print_args_ = true;
  bool version_ = false;
};

}  // namespace doppio::nnet3bin
