#include "feat/ivector/ivector-stream.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "feat/cmvn.h"
#include "feat/dimensions.h"

namespace doppio::feat {

IvectorStream::IvectorStream(const IvectorExtractor& extractor, IvectorMemory memory, bool weighted)
    : extractor_(extractor),
      memory_(std::move(memory)),
      weighted_(weighted),
      cmvn_(extractor.options().cmvn, extractor.global_stats(), memory_.cmvn) {}

void IvectorStream::Accept(const Matrix& frames) {
  if (frames.empty()) return;
  CheckFeatureDim(frames.cols(), extractor_.input_dim(), "the i-vector extractor takes", frames.rows());
  AccumulateCmvnStats(frames, {}, memory_.cmvn);
  Matrix normalized = frames;
  cmvn_.Apply(normalized);
  normalized_.Append(normalized);
  raw_.Append(frames);
}

IvectorStream::Frame& IvectorStream::FrameAt(int64_t t) {
  while (first_ + std::ssize(frames_) <= t) frames_.push_back({weighted_ ? 0.0F : 1.0F});
  return frames_[t - first_];
}

void IvectorStream::SetWeights(int64_t first, std::span<const float> weights) {
  settled_ = std::max(settled_, first);
  for (int64_t t = settled_; t < first + std::ssize(weights); ++t) {
    FrameAt(t).wanted = weights[t - first];
    heaviest_ = std::max(heaviest_, std::abs(weights[t - first]));
  }
}

Matrix IvectorStream::Project(const FrameQueue& queue, int32_t count) const {
  const ExtractorOptions& options = extractor_.options();
  Matrix spliced(count, queue.cols() * (options.left_context + 1 + options.right_context));
  float* next = spliced.data();
  for (int64_t t = prepared_; t < prepared_ + count; ++t) {
    for (int64_t from = t - options.left_context; from <= t + options.right_context; ++from)
      next = std::copy_n(queue.Row(from).data(), queue.cols(), next);
  }
  return extractor_.Project(spliced);
}

void IvectorStream::Prepare(int64_t t) {
  constexpr int64_t kMostAtOnce = 256;
  while (prepared_ <= t) {
    const auto count = static_cast<int32_t>(std::min(t + 1 - prepared_, kMostAtOnce));
    Matrix values = Project(normalized_, count);
    std::vector<std::vector<IvectorExtractor::Choice>> choices = extractor_.Choose(values, heaviest_);
    if (!extractor_.options().online_cmvn_iextractor) values = Project(raw_, count);
    for (int32_t i = 0; i < count; ++i) {
      Frame& frame = FrameAt(prepared_++);
      frame.choices = std::move(choices[i]);
      frame.values.assign(values.Row(i).begin(), values.Row(i).end());
    }
  }
  for (FrameQueue* queue : {&raw_, &normalized_}) queue->DropBefore(prepared_ - extractor_.options().left_context);
}

void IvectorStream::CountUpTo(int64_t t) {
  Prepare(t);
  std::vector<IvectorExtractor::Share> shares;
  for (int64_t i = 0; i <= t - first_; ++i) {
    Frame& frame = frames_[i];
    const float change = frame.wanted - std::exchange(frame.counted, frame.wanted);
    if (change != 0) extractor_.AddShares(frame.choices, change, frame.values.data(), shares);
  }
  extractor_.Accumulate(std::move(shares), memory_.stats);
  for (; first_ <= t && (!weighted_ || first_ < settled_); ++first_) frames_.pop_front();
}

Vector IvectorStream::At(int64_t t) {
  const ExtractorOptions& options = extractor_.options();
  while (next_estimate_ <= t) {
    CountUpTo(options.use_most_recent_ivector ? t : next_estimate_);
    extractor_.Solve(memory_.stats, estimate_);
    next_estimate_ = options.use_most_recent_ivector ? t + 1 : next_estimate_ + options.ivector_period;
  }
  if (!options.use_most_recent_ivector) CountUpTo(t);
  if (estimate_.empty()) return Vector(extractor_.dim());
  Vector ivector(estimate_.begin(), estimate_.end());
  ivector[0] = static_cast<float>(estimate_[0] - extractor_.prior_offset());
  return ivector;
}

double IvectorStream::FadingFactor() const {
  const double most = double{extractor_.options().max_remembered_frames} * extractor_.options().posterior_scale;
  return memory_.stats.count > most ? most / memory_.stats.count : 1;
}

void IvectorStream::Fade() {
  const double factor = FadingFactor();
  memory_.stats.Scale(factor);
  for (Frame& frame : frames_) {
    if (frame.counted != 0) frame.wanted = frame.counted *= static_cast<float>(factor);
  }
}

IvectorMemory IvectorStream::Memory() const {
  IvectorMemory memory = memory_;
  memory.stats.Scale(FadingFactor());
  const double frames = memory.cmvn.empty() ? 0 : memory.cmvn(0, extractor_.input_dim());
  if (const double most = extractor_.options().max_remembered_frames; frames > most) {
    for (double& value : memory.cmvn.values()) value *= most / frames;
  }
  return memory;
}

}  // namespace doppio::feat
