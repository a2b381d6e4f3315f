#include "nnet3bin/egs/get-egs.h"

namespace doppio::nnet3bin {

void Nnet3GetEgs(CommandLine& cli) {
  cli.Usage("Cuts features and class posteriors into frame-level training examples.",
            "nnet3-get-egs --num-pdfs=500 --num-frames=8 --left-context=12 --right-context=9 scp:feats.scp "
            "'ark:ali-to-post ark:pdfs.ark ark:- |' ark:egs.ark");
  train::GetEgsOptions options;
  int32_t num_pdfs = -1;
  int32_t tolerance = 2;
  Declare(cli, options);
  cli.Add(num_pdfs, "num-pdfs", "Number of classes; required");
  cli.Add(tolerance, "targets-length-tolerance", "Output frames by which the labels' length may be off").AtLeast(0);
  const auto [features, posteriors, egs] = cli.Parse("features-rspecifier", "posteriors-rspecifier", "egs-wspecifier");

  if (num_pdfs <= 0) Fail("--num-pdfs is required: the number of classes, at least 1");
  GetFrameExamples<io::Posterior>(options, tolerance, features, posteriors, egs,
                                  [&](const io::Posterior& posterior) { return train::ToSparse(posterior, num_pdfs); });
}

}  // namespace doppio::nnet3bin
