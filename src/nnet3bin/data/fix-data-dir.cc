#include "data/fix-data-dir.h"

#include "nnet3bin/common/context-flags.h"

namespace doppio::nnet3bin {

void FixDataDir(CommandLine& cli) {
  cli.Usage(
      "Sorts and cleans the tables of a data directory, keeps the utterances that all of them know, and makes the "
      "speaker maps. The old files go to its .backup folder.",
      "fix-data-dir data/train");
  data::FixDataOptions options;
  cli.Add(options.drop_missing_audio, "drop-missing-audio", "Also drop recordings whose file is missing or empty");
  cli.Add(options.max_warnings, "max-warnings", "How many dropped lines and utterances to name").AtLeast(0);
  AddCommandsFlag(cli, /*ever_runs=*/false);
  const auto [folder] = cli.Parse("data-dir");
  data::FixDataFolder(options, folder);
}

}  // namespace doppio::nnet3bin
