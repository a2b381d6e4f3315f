#include "nnet3bin/common/context-flags.h"
#include "train/combine.h"

namespace doppio::nnet3bin {

void Nnet3Average(CommandLine& cli) {
  cli.Usage("Averages the parameters and statistics of networks of one structure.",
            "nnet3-average 8.1.raw 8.2.raw 8.raw");
  bool binary = true;
  cli.Add(binary, "binary", "Write in binary form");
  std::string weight_list;
  cli.Add(weight_list, "weights", "One weight per network, separated by ':'; equal if not given");
  AddThreadsFlag(cli);
  const std::vector<std::string> files = cli.ParseBetween(2, CommandLine::kUnlimited, "<nnet-in>... <nnet-out>");

  DoubleVector weights;
  for (const std::string_view text : Split(weight_list, ':')) {
    const std::optional<double> weight = ParseNumber<double>(text);
    if (!weight) Fail("option --weights: '{}' is not a number", Printable(text));
    weights.push_back(*weight);
  }
  Output output(files.back());
  output.CommitObject(train::AverageModels(std::span(files).first(files.size() - 1), weights), binary);
  Log("Wrote the average of {} networks to {}", files.size() - 1, files.back());
}

}  // namespace doppio::nnet3bin
