// SubRip and WebVTT files, as the transcripts of stretches of a recording.
#pragma once

#include <string>
#include <vector>

#include "audio/segment.h"

namespace doppio::data {

struct Cue {
  audio::Segment times;
  std::string text;      // On one line, and without markup.
  std::string location;  // Of its times.
};

// The two formats are read alike. Times that cannot be read are an Error, with the line.
std::vector<Cue> ReadCues(const std::string& path);

}  // namespace doppio::data
