#include "nnet3bin/train/jobs.h"

namespace doppio::nnet3bin {

void Nnet3ChainCombine(CommandLine& cli) {
  cli.Usage("Averages as many of the networks, newest first, as does best by LF-MMI, and recomputes its statistics.",
            "nnet3-chain-combine den.fst 30.raw 29.raw 28.raw "
            "'ark:nnet3-chain-merge-egs --minibatch-size=1:64 ark:combine.cegs ark:- |' final.raw");
  bool binary = true;
  train::CombineOptions options;
  train::ChainObjectiveOptions objective{.always_run_xent = true};
  cli.Add(binary, "binary", "Write in binary form");
  Declare(cli, options);
  Declare(cli, objective.lf_mmi);
  const std::vector<std::string> args =
      cli.ParseBetween(4, CommandLine::kUnlimited, "<den-fst> <nnet-in>... <egs-rspecifier> <nnet-out>");

  Output output(args.back());
  ChainMinibatchReader reader(objective, args[0], args[args.size() - 2]);
  const Nnet combined = train::CombineModels(options, std::span(args).subspan(1, args.size() - 3), reader);
  reader.ReportFailures();
  output.CommitObject(combined, binary);
  Log("Wrote the model to {}", args.back());
}

}  // namespace doppio::nnet3bin
