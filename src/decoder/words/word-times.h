#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "decoder/endpoint.h"
#include "hmm/transition-model.h"

namespace doppio::decoder {

struct FrameSpan {
  int32_t begin = 0;
  int32_t end = 0;
};

// The frames of each of the first `words` words of an alignment. A graph moves word labels away from their phones, but
// keeps their order, so the words are found by the places of the phones: 'B', 'I', 'E' or 'S' in a word, or 0. A path
// that was cut off may have a word before its phones, which then has no frames.
std::vector<FrameSpan> WordSpans(std::span<const int32_t> alignment, size_t words, const hmm::TransitionModel& model,
                                 std::span<const char> place_of_phone);

// For phones without such places. A label comes where the word has become certain, which is seldom far into it. So a
// word is taken to begin after the last pause before its label, or else with the label's phone, and to last until a
// pause or the next.
std::vector<FrameSpan> RoughWordSpans(std::span<const int32_t> alignment, std::span<const int32_t> label_frames,
                                      const hmm::TransitionModel& model, const PhoneFilter& silence);

}  // namespace doppio::decoder
