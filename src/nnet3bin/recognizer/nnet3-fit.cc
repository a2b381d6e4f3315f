#include "fit/fit.h"
#include "nnet3bin/common/context-flags.h"
#include "nnet3bin/common/network-flags.h"

namespace doppio::nnet3bin {

void Nnet3Fit(CommandLine& cli) {
  cli.Usage(
      "Trains a speech recogniser on one corpus or several: data directories with wav.scp and text, folders of audio "
      "with "
      "transcripts or subtitles, LibriSpeech, or Common Voice.\n"
      "No option is needed; the usual ones are --lexicon, --lm, --num-epochs, --noise, and --init for fine-tuning.\n"
      "If it is interrupted, the same command resumes. nnet3-transcribe uses the result.",
      "nnet3-fit --lexicon=lexicon.txt data/train exp/model");
  fit::FitOptions options;
  Declare(cli, options.distributed);
  AddDeviceFlags(cli, "optional");
  Declare(cli, options.ivectors);
  AddCommandsFlag(cli);
  options.Declare(cli);
  const std::vector<std::string> paths = cli.ParseBetween(2, CommandLine::kUnlimited, "<corpus>... <model-dir>");
  fit::Fit(options, std::span(paths).first(paths.size() - 1), paths.back());
}

}  // namespace doppio::nnet3bin
