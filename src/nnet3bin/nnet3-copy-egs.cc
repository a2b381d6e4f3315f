#include "base/command-line.h"
#include "train/egs/copy.h"

namespace doppio {

void Nnet3CopyEgs(CommandLine& cli) {
  cli.Usage("Copies examples, shares them among several tables, or changes their frames, times and weights.",
            "nnet3-copy-egs --random=true ark:all.egs ark:egs.1.ark ark:egs.2.ark");
  CopyEgsOptions options;
  cli.Add(options);
  std::string frame;
  cli.Add(frame, "frame", "Keep only the output at this time: an integer, or 'random'");
  const std::vector<std::string> tables =
      cli.ParseBetween(2, CommandLine::kUnlimited, "<egs-rspecifier> <egs-wspecifier>...");
  CopyFrameExamples(options, frame, tables[0], std::span(tables).subspan(1));
}

}  // namespace doppio
