#include "feat/feature-stream.h"

#include <algorithm>
#include <utility>

namespace doppio::feat {

Matrix FeatureStream::Accept(std::span<const float> samples) {
  const size_t known = samples_.size();
  samples_.insert(samples_.end(), samples.begin(), samples.end());
  front_end_.Dither(std::span(samples_).subspan(known), first_sample_ + static_cast<int64_t>(known));
  const FrameOptions& framing = front_end_.framing();
  const int64_t spare = first_sample_ + std::ssize(samples_) - framing.FrameStart(0) - framing.WindowSize();
  return spare < 0 ? Matrix() : TakeUpTo(1 + spare / framing.WindowShift());
}

Matrix FeatureStream::Flush() {
  const FrameOptions& framing = front_end_.framing();
  if (framing.snip_edges) return {};
  return TakeUpTo((first_sample_ + std::ssize(samples_) + framing.WindowShift() / 2) / framing.WindowShift());
}

Matrix FeatureStream::TakeUpTo(int64_t end) {
  if (end <= frames_) return {};
  const FrameOptions& framing = front_end_.framing();
  const int64_t total = first_sample_ + std::ssize(samples_);
  const int64_t begin = framing.FrameStart(std::exchange(frames_, end));
  const int64_t count = framing.FrameStart(end - 1) + framing.WindowSize() - begin;
  Matrix features;
  if (begin >= 0 && begin + count <= total) {
    features = front_end_.ExtractWithin(std::span(samples_).subspan(begin - first_sample_, count));
  } else {
    Vector mirrored(count);
    for (int64_t i = 0; i < count; ++i) {
      int64_t at = begin + i;
      while (at < 0 || at >= total) at = at < 0 ? -at - 1 : 2 * total - 1 - at;
      mirrored[i] = samples_[at - first_sample_];
    }
    features = front_end_.ExtractWithin(mirrored);
  }
  const int64_t keep = std::clamp(framing.FrameStart(end) - framing.WindowSize(), first_sample_, total);
  samples_.erase(samples_.begin(), samples_.begin() + (keep - first_sample_));
  first_sample_ = keep;
  return features;
}

}  // namespace doppio::feat
