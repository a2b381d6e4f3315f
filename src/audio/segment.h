// A stretch of a recording, as a line of a segments file gives it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "audio/wave.h"

namespace doppio::audio {

struct Segment {
  double begin = 0;      // In seconds.
  double end = -1;       // Negative for the end of the recording.
  int32_t channel = -1;  // From 0; negative for all.
};

struct SegmentLine {
  std::string recording;
  Segment segment;
};

// From what follows the utterance's id: "recording start end [channel]".
SegmentLine ParseSegmentLine(std::string_view text);

struct SampleRange {
  int64_t begin = 0;
  int32_t length = 0;
};

// A segment that ends by at most this many seconds after its recording is cut there. One that goes further is an Error.
constexpr double kDefaultMaxOvershoot = 0.5;

SampleRange RangeOf(Segment segment, int32_t sample_rate, int64_t length, double max_overshoot = kDefaultMaxOvershoot);
Wave CutSegment(const Wave& recording, Segment segment, double max_overshoot = kDefaultMaxOvershoot);

}  // namespace doppio::audio
