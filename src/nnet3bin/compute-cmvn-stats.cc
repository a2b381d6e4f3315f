#include "base/command-line.h"
#include "feat/cmvn-tables.h"

namespace doppio {

void ComputeCmvnStats(CommandLine& cli) {
  cli.Usage(
      "Gathers the statistics for mean and variance normalization: by utterance or speaker to a table, or for all to a "
      "file.",
      "compute-cmvn-stats --spk2utt=ark:spk2utt scp:feats.scp ark,scp:cmvn.ark,cmvn.scp");
  CmvnStatsOptions options;
  cli.Add(options);
  const auto [features, stats] = cli.Parse("features-rspecifier", "stats-wspecifier-or-file");
  ComputeCmvnTable(options, features, stats);
}

}  // namespace doppio
