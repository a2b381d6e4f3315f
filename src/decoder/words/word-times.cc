#include "decoder/words/word-times.h"

#include <utility>

#include "hmm/alignment.h"

namespace doppio::decoder {

std::vector<FrameSpan> WordSpans(std::span<const int32_t> alignment, size_t words, const hmm::TransitionModel& model,
                                 std::span<const char> place_of_phone) {
  const auto frames = static_cast<int32_t>(alignment.size());
  std::vector<FrameSpan> spans(words, {frames, frames});
  size_t started = 0;
  int32_t now = 0;
  for (const hmm::PhoneSegment& segment : hmm::SplitIntoPhones(alignment, model)) {
    const char place = place_of_phone[segment.phone];
    if (place == 'B' || place == 'S') {
      if (started == words) break;
      spans[started++].begin = now;
    }
    now += segment.frames;
    if (place != 0 && started > 0) spans[started - 1].end = now;
  }
  return spans;
}

std::vector<FrameSpan> RoughWordSpans(std::span<const int32_t> alignment, std::span<const int32_t> label_frames,
                                      const hmm::TransitionModel& model, const PhoneFilter& silence) {
  const auto frames = static_cast<int32_t>(alignment.size());
  std::vector<FrameSpan> spans(label_frames.size(), {frames, frames});
  size_t started = 0;
  int32_t now = 0;
  int32_t after_pause = 0;  // Or -1 if a word has begun since.
  for (const hmm::PhoneSegment& segment : hmm::SplitIntoPhones(alignment, model)) {
    const int32_t begin = std::exchange(now, now + segment.frames);
    if (silence.Has(alignment[begin])) {
      after_pause = now;
      continue;
    }
    if (started < spans.size() && label_frames[started] < now) {
      spans[started++].begin = after_pause >= 0 ? after_pause : begin;
      after_pause = -1;
    }
    if (started > 0 && after_pause < 0) spans[started - 1].end = now;
  }
  return spans;
}

}  // namespace doppio::decoder
