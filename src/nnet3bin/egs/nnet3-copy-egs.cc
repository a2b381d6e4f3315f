#include "nnet3bin/egs/copy-egs.h"

namespace doppio::nnet3bin {

void Nnet3CopyEgs(CommandLine& cli) {
  cli.Usage("Copies examples, shares them among several tables, or changes their frames, times and weights.",
            "nnet3-copy-egs --random=true ark:all.egs ark:egs.1.ark ark:egs.2.ark");
  CopyEgsOptions options;
  Declare(cli, options);
  std::string frame;
  cli.Add(frame, "frame", "Keep only the output at this time: an integer, or 'random'");
  const std::vector<std::string> tables =
      cli.ParseBetween(2, CommandLine::kUnlimited, "<egs-rspecifier> <egs-wspecifier>...");
  const std::optional<int32_t> fixed_frame = ParseNumber<int32_t>(frame);
  if (!fixed_frame && !frame.empty() && frame != "random") Fail("--frame={} must be an integer or 'random'", frame);

  const train::FrameEdits& edits = options.frames;
  const bool selects = !frame.empty() || edits.left_context >= 0 || edits.right_context >= 0;
  CopyExamples<Example>(options, tables[0], std::span(tables).subspan(1), [&](Example& example, Random& random) {
    const std::optional<int32_t> chosen = frame == "random" ? train::RandomOutputFrame(example, random) : fixed_frame;
    if (selects && !train::SelectFrames(edits, chosen, example)) return false;
    train::ShiftTimes(example.io, edits.frame_shift);
    return true;
  });
}

}  // namespace doppio::nnet3bin
