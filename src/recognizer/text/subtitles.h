#pragma once

#include "recognizer/text/passage.h"

namespace doppio::recognizer {

// SubRip or WebVTT. A cue ends at a pause, and has at most two lines of 42 columns and 7 seconds, unless one word is
// more.
class Subtitles {
 public:
  explicit Subtitles(bool web) : web_(web) {}

  std::string Header() const { return web_ ? "WEBVTT\n\n" : ""; }

  // In order of time, and numbered on from the last call's.
  std::string Cues(std::span<const Passage> passages);

 private:
  bool web_;
  int64_t count_ = 0;
};

}  // namespace doppio::recognizer
