#include "base/command-line.h"
#include "feat/copy-features.h"

namespace doppio {

void CopyFeats(CommandLine& cli) {
  cli.Usage("Copies a table of features or a single matrix, and can change the form.",
            "copy-feats --compress=true ark:- ark,scp:feats.ark,feats.scp");
  CopyFeaturesOptions options;
  cli.Add(options);
  const auto [input, output] = cli.Parse("features-rspecifier-or-file", "features-wspecifier-or-file");
  CopyFeatures(options, input, output);
}

}  // namespace doppio
