#include "nnet3bin/train/jobs.h"

namespace doppio::nnet3bin {

void Nnet3Combine(CommandLine& cli) {
  cli.Usage(
      "Averages as many of the networks, newest first, as does best on some examples, and recomputes its statistics.",
      "nnet3-combine 30.raw 29.raw 28.raw 'ark:nnet3-merge-egs ark:combine.egs ark:- |' final.raw");
  bool binary = true;
  cli.Add(binary, "binary", "Write in binary form");
  train::CombineOptions options;
  Declare(cli, options);
  const std::vector<std::string> args =
      cli.ParseBetween(3, CommandLine::kUnlimited, "<nnet-in>... <egs-rspecifier> <nnet-out>");

  Output output(args.back());
  FrameMinibatchReader reader(args[args.size() - 2]);
  output.CommitObject(train::CombineModels(options, std::span(args).first(args.size() - 2), reader), binary);
  Log("Wrote the model to {}", args.back());
}

}  // namespace doppio::nnet3bin
