#include "audio/noise/clip.h"

#include "audio/samples.h"

namespace doppio::audio {
namespace {

class MemoryClip final : public Clip {
 public:
  MemoryClip(std::span<const int16_t> samples, int32_t sample_rate)
      : Clip(sample_rate, std::ssize(samples)), samples_(samples) {}

  void Read(int64_t start, std::span<float> out) override { Widen(&samples_[start], out); }

 private:
  std::span<const int16_t> samples_;
};

class ConvertedClip final : public Clip {
 public:
  // The filter is null if the rates are equal.
  ConvertedClip(std::unique_ptr<Clip> source, const PolyphaseFilter* filter, int32_t sample_rate)
      : Clip(sample_rate, filter != nullptr ? filter->OutputLength(source->length()) : source->length()),
        source_(std::move(source)),
        filter_(filter) {}

  void Read(int64_t start, std::span<float> out) override {
    while (!out.empty()) {
      const std::span<float> piece = out.first(std::min(std::ssize(out), kPieceSize));
      if (filter_ != nullptr) {
        MoveWindow(filter_->InputBegin(start), filter_->InputEnd(start + std::ssize(piece) - 1));
        filter_->Apply(window_.data(), start, piece);
      } else {
        source_->Read(start, piece);
      }
      rounded_.resize(piece.size());
      RoundToSixteenBits(piece, rounded_.data());
      Widen(rounded_.data(), piece);
      start += std::ssize(piece);
      out = out.subspan(piece.size());
    }
  }

 private:
  // Keeps the overlap with the last window, so that reading on never makes the source go back.
  void MoveWindow(int64_t begin, int64_t end) {
    const int64_t dropped = begin - window_begin_;
    const bool overlaps = dropped >= 0 && dropped < std::ssize(window_);
    window_.erase(window_.begin(), overlaps ? window_.begin() + dropped : window_.end());
    const int64_t first = std::max<int64_t>(0, begin + std::ssize(window_));
    const int64_t last = std::min(end, source_->length());
    window_.resize(end - begin);  // Zeros stand beyond the ends of the source.
    window_begin_ = begin;
    if (first < last) source_->Read(first, std::span(window_).subspan(first - begin, last - first));
  }

  std::unique_ptr<Clip> source_;
  const PolyphaseFilter* filter_;
  Vector window_;
  int64_t window_begin_ = 0;
  Samples16 rounded_;
};

}  // namespace

Samples16 LoadSamples(Clip& clip, int64_t start, int64_t count) {
  Samples16 samples(count);
  int16_t* out = samples.data();
  clip.ForEachPiece(start, count, [&](std::span<const float> piece) {
    RoundToSixteenBits(piece, out);
    out += piece.size();
  });
  return samples;
}

std::unique_ptr<Clip> ViewSamples(std::span<const int16_t> samples, int32_t sample_rate) {
  return std::make_unique<MemoryClip>(samples, sample_rate);
}

std::unique_ptr<Clip> ClipConverter::Convert(std::unique_ptr<Clip> source, int32_t sample_rate) {
  const PolyphaseFilter* filter = nullptr;
  if (const int32_t from = source->sample_rate(); from != sample_rate) {
    const std::lock_guard lock(mutex_);
    filter = &filters_.try_emplace({from, sample_rate}, from, sample_rate).first->second;
  }
  return std::make_unique<ConvertedClip>(std::move(source), filter, sample_rate);
}

}  // namespace doppio::audio
