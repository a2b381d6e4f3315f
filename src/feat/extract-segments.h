// Cuts utterances out of recordings, as a segments file says.
#pragma once

#include <string>

#include "base/flags.h"
#include "feat/segment.h"

namespace doppio {

struct ExtractSegmentsOptions {
  double min_segment_length = 0.1;
  double max_overshoot = kDefaultMaxOvershoot;

  void Declare(Flags& flags);
};

// A line that is malformed, or that its recording cannot serve, is skipped with a warning. A recording is decoded once
// for each run of lines that name it.
void ExtractSegmentTable(const ExtractSegmentsOptions& options, const std::string& wav_rspecifier,
                         const std::string& segments_rxfilename, const std::string& wspecifier);

}  // namespace doppio
