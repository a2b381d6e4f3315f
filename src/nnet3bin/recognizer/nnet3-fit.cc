#include "fit/fit.h"
#include "nnet3bin/common/context-flags.h"
#include "nnet3bin/common/network-flags.h"

namespace doppio::nnet3bin {

void Nnet3Fit(CommandLine& cli) {
  cli.Usage(
      "Trains a speech recogniser on a data directory: wav.scp and text, and optionally utt2spk and segments.\n"
      "No option is needed; the usual ones are --lexicon, --lm, --num-epochs, --noise, and --init for fine-tuning.\n"
      "If it is interrupted, the same command resumes. nnet3-transcribe uses the result.",
      "nnet3-fit --lexicon=lexicon.txt data/train exp/model");
  fit::FitOptions options;
  Declare(cli, options.distributed);
  AddDeviceFlags(cli, "optional");
  Declare(cli, options.ivectors);
  AddCommandsFlag(cli);
  options.Declare(cli);
  const auto [data, folder] = cli.Parse("data-dir", "model-dir");
  fit::Fit(options, data, folder);
}

}  // namespace doppio::nnet3bin
