#include "nnet3/model/operations.h"
#include "nnet3/model/raw-model.h"
#include "nnet3bin/model/edit-flags.h"

namespace doppio::nnet3bin {

void Nnet3Copy(CommandLine& cli) {
  cli.Usage("Copies a network, and can change it on the way.",
            "nnet3-copy --learning-rate=0.001 --edits='set-batch-renorm-limits name=* r-max=1.6 d-max=0.8' 7.raw -");
  bool binary = true;
  cli.Add(binary, "binary", "Write in binary form");
  nnet3::EditOptions options;
  Declare(cli, options);
  bool batchnorm_test_mode = false;
  cli.Add(batchnorm_test_mode, "batchnorm-test-mode", "The test mode that normalizing components are given");
  const auto [in, out] = cli.Parse("nnet-in", "nnet-out");

  Output output(out);
  auto nnet = ReadObject<Nnet>(in);
  WarnUnlessFinite(nnet, in);
  options.ApplyTo(nnet);
  // Even if the flag is not given, as in Kaldi.
  if (!options.prepare_for_test && !options.export_kaldi) SetBatchNormTestMode(batchnorm_test_mode, nnet);
  output.CommitObject(nnet, binary);
  Log("Copied the network from {} to {}", in, out);
}

}  // namespace doppio::nnet3bin
