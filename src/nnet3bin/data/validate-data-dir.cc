#include "data/validate-data-dir.h"

#include "nnet3bin/common/context-flags.h"

namespace doppio::nnet3bin {

void ValidateDataDir(CommandLine& cli) {
  cli.Usage(
      "Checks that the tables of a data directory are well formed and sorted, agree with each other, and name files "
      "that exist. It runs no command of theirs.",
      "validate-data-dir --no-feats data/train");
  data::ValidateDataOptions options;
  cli.Add(options.no_feats, "no-feats",
          "Need no feats.scp, and do not look for the archives of features and statistics");
  cli.Add(options.no_text, "no-text", "Need no text");
  cli.Add(options.no_wav, "no-wav", "Need no wav.scp, and do not look for the audio files");
  cli.Add(options.no_spk_sort, "no-spk-sort", "Allow utterances that are not in the order of their speakers");
  cli.Add(options.max_warnings, "max-warnings", "How many faults to show beside the first").AtLeast(0);
  AddCommandsFlag(cli, /*ever_runs=*/false);
  const auto [folder] = cli.Parse("data-dir");
  data::ValidateDataFolder(options, folder);
}

}  // namespace doppio::nnet3bin
