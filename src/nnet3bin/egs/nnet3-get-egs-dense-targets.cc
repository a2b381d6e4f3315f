#include "nnet3bin/egs/get-egs.h"

namespace doppio::nnet3bin {

void Nnet3GetEgsDenseTargets(CommandLine& cli) {
  cli.Usage("Cuts features and matrices of targets into training examples.",
            "nnet3-get-egs-dense-targets --num-targets=40 --num-frames=8 --left-context=12 --right-context=9 "
            "scp:noisy.scp scp:clean.scp ark:egs.ark");
  train::GetEgsOptions options;
  int32_t num_targets = -1;
  int32_t tolerance = 2;
  Declare(cli, options);
  cli.Add(num_targets, "num-targets", "Columns of the targets; if positive, they are checked against it");
  cli.Add(tolerance, "targets-length-tolerance", "Output frames by which the targets' length may be off").AtLeast(0);
  const auto [features, targets, egs] = cli.Parse("features-rspecifier", "targets-rspecifier", "egs-wspecifier");

  GetFrameExamples<Matrix>(options, tolerance, features, targets, egs, [&](const Matrix& rows) -> const Matrix& {
    if (num_targets > 0 && !rows.empty() && rows.cols() != num_targets) {
      Fail("the targets have {} columns, but --num-targets={}", rows.cols(), num_targets);
    }
    CheckFinite(rows);
    return rows;
  });
}

}  // namespace doppio::nnet3bin
