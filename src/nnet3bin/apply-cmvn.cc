#include "base/command-line.h"
#include "feat/cmvn-tables.h"

namespace doppio {

void ApplyCmvn(CommandLine& cli) {
  cli.Usage("Normalizes the means of features, and optionally their variances.",
            "apply-cmvn --utt2spk=ark:utt2spk scp:cmvn.scp scp:feats.scp ark:-");
  CmvnOptions options;
  cli.Add(options);
  std::string utt2spk;
  cli.Add(utt2spk, "utt2spk", "Rspecifier of each utterance's speaker, for statistics by speaker");
  const auto [stats, input, output] =
      cli.Parse("stats-rspecifier-or-file", "features-rspecifier", "features-wspecifier");
  ApplyCmvnTable(options, stats, utt2spk, input, output);
}

}  // namespace doppio
