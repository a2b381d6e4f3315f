#include "recognizer/engine/voice.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace doppio::recognizer {
namespace {

// The window is centred on its frame, and slides inward at the ends.
Matrix LessSlidingMean(const Matrix& frames) {
  constexpr int32_t kWindow = 300;
  const int32_t size = std::min(kWindow, frames.rows());
  Matrix result = frames;
  DoubleVector sums(frames.cols());
  int32_t added = 0;
  for (int32_t t = 0; t < frames.rows(); ++t) {
    for (const int32_t end = std::clamp(t - kWindow / 2, 0, frames.rows() - size) + size; added < end; ++added) {
      for (int32_t c = 0; c < frames.cols(); ++c)
        sums[c] += static_cast<double>(frames(added, c)) - (added < size ? 0 : frames(added - size, c));
    }
    for (int32_t c = 0; c < frames.cols(); ++c) result(t, c) -= static_cast<float>(sums[c] / size);
  }
  return result;
}

// Centred, projected, and scaled to a mean square of 1.
Vector Whitened(Vector xvector, const SpeakerParts& parts) {
  std::transform(xvector.begin(), xvector.end(), parts.mean.begin(), xvector.begin(), std::minus());
  Vector result(parts.transform.rows());
  for (int32_t r = 0; r < parts.transform.rows(); ++r)
    result[r] = std::inner_product(xvector.begin(), xvector.end(), parts.transform.Row(r).begin(), 0.0F);
  const float squares = std::inner_product(result.begin(), result.end(), result.begin(), 0.0F);
  for (float& value : result) value *= squares > 0 ? std::sqrt(static_cast<float>(result.size()) / squares) : 0;
  return result;
}

}  // namespace

Voice::Voice(std::shared_ptr<const SpeakerParts> parts, int32_t sample_rate, double begin)
    : parts_(std::move(parts)),
      begin_(begin),
      resampler_(sample_rate, parts_->front_end.sample_rate()),
      features_(parts_->front_end) {}

void Voice::Accept(std::span<const float> samples) { frames_.Append(features_.Accept(resampler_.Accept(samples))); }

void Voice::End() {
  frames_.Append(features_.Accept(resampler_.Flush()));
  frames_.Append(features_.Flush());
}

int64_t Voice::FrameAt(double seconds) const {
  return std::clamp<int64_t>(std::llround((seconds - begin_) / parts_->front_end.SecondsOf(1)), first_kept_,
                             frames_.end());
}

void Voice::Describe(Result& result) const {
  constexpr int32_t kFewestFrames = 50;
  constexpr nnet3::XvectorOptions kChunks{.chunk_size = 10000, .min_chunk_size = 25};
  Vector values;
  int32_t count = 0;
  for (const Word& word : result.words) {
    for (int64_t t = FrameAt(word.begin); t < FrameAt(word.end); ++t, ++count)
      values.insert(values.end(), frames_.Row(t).begin(), frames_.Row(t).end());
  }
  if (count < kFewestFrames) return;
  const ContextScope scope(parts_->context);
  const Matrix spoken = LessSlidingMean(Matrix(count, frames_.cols(), std::move(values)));
  result.speaker = Whitened(parts_->extractors.Take(parts_->nnet, kChunks)->Compute(spoken), *parts_);
  result.speaker_frames = count;
}

void Voice::ForgetBefore(double seconds) {
  first_kept_ = FrameAt(seconds);
  frames_.DropBefore(first_kept_);
}

}  // namespace doppio::recognizer
