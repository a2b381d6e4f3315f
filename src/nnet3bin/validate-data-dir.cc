#include "feat/validate-data-dir.h"

#include "base/command-line.h"

namespace doppio {

void ValidateDataDir(CommandLine& cli) {
  cli.Usage(
      "Checks that the tables of a data directory are well formed and sorted, agree with each other, and name files "
      "that exist. It runs no command of theirs.",
      "validate-data-dir --no-feats data/train");
  ValidateDataOptions options;
  cli.Add(options);
  const auto [folder] = cli.Parse("data-dir");
  ValidateDataFolder(options, folder);
}

}  // namespace doppio
