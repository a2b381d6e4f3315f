#include "nnet3/model/operations.h"
#include "nnet3/model/raw-model.h"
#include "nnet3bin/common/context-flags.h"
#include "nnet3bin/train/jobs.h"
#include "train/progress.h"

namespace doppio::nnet3bin {

void Nnet3ShowProgress(CommandLine& cli) {
  cli.Usage("Logs how much each component changed between two networks and, given examples, what that gained.",
            "nnet3-show-progress 7.raw 8.raw");
  train::AccuracyOptions options;
  Declare(cli, options);
  AddDeviceFlags(cli, "no");
  RefuseInt8(cli);
  int32_t segments = 1;
  cli.Add(segments, "num-segments", "Points between the networks at which the gradient is taken").Positive();
  const std::vector<std::string> args = cli.ParseBetween(2, 3, "<old-nnet-in> <new-nnet-in> [<egs-rspecifier>]");

  const Nnet old_nnet = ReadNnet(args[0]);
  const Nnet new_nnet = ReadNnet(args[1]);
  if (NumParameters(old_nnet) != NumParameters(new_nnet)) {
    return Warn("The networks have {} and {} parameters, so they cannot be compared", NumParameters(old_nnet),
                NumParameters(new_nnet));
  }
  if (args.size() == 3) {
    FrameMinibatchReader reader(args[2]);
    train::LogObjectiveChanges(old_nnet, new_nnet, train::ReadAll(reader, old_nnet), segments, options);
  }
  train::LogParameterChanges(old_nnet, new_nnet);
}

}  // namespace doppio::nnet3bin
