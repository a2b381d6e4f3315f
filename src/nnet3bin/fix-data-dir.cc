#include "feat/fix-data-dir.h"

#include "base/command-line.h"

namespace doppio {

void FixDataDir(CommandLine& cli) {
  cli.Usage(
      "Sorts and cleans the tables of a data directory, keeps the utterances that all of them know, and makes the "
      "speaker maps. The old files go to its .backup folder.",
      "fix-data-dir data/train");
  FixDataOptions options;
  cli.Add(options);
  const auto [folder] = cli.Parse("data-dir");
  FixDataFolder(options, folder);
}

}  // namespace doppio
