#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/data-dir.h"
#include "recognizer/engine/result.h"

namespace doppio::recognizer {

// What one line of text or JSON holds: an utterance, or a sentence of a live stream or of one channel. Times are the
// recording's.
struct Passage {
  std::string id;
  std::string recording;  // Empty unless the utterance is a segment of one.
  int32_t channel = 1;
  bool names_channel = false;  // Whether the channels were transcribed apart.
  double end = 0;              // Of the audio.
  Result result;
  std::vector<Word> phones;

  const std::string& source() const { return recording.empty() ? id : recording; }
};

// The times of the result and the phones, and the length, are the utterance's.
Passage PassageOf(const data::Utterance& utterance, double seconds, Result result, std::vector<Word> phones = {});

// One for each sentence, in the order in which they begin.
std::vector<Passage> PassagesByChannel(const data::Utterance& utterance, double seconds,
                                       const std::vector<std::vector<Result>>& channels);

}  // namespace doppio::recognizer
