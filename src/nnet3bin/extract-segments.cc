#include "feat/extract-segments.h"

#include "base/command-line.h"

namespace doppio {

void ExtractSegments(CommandLine& cli) {
  cli.Usage("Cuts utterances out of recordings. A line of the segments file is: id recording start end [channel].",
            "extract-segments scp:wav.scp segments ark:utterances.ark");
  ExtractSegmentsOptions options;
  cli.Add(options);
  const auto [recordings, segments, output] = cli.Parse("wav-rspecifier", "segments-in", "wav-wspecifier");
  ExtractSegmentTable(options, recordings, segments, output);
}

}  // namespace doppio
