#include "audio/resample.h"

#include <soxr.h>

#include <array>
#include <cmath>
#include <mutex>

#include "base/error.h"

namespace doppio::audio {
namespace {

using Filter = std::unique_ptr<soxr, void (*)(soxr*)>;

Filter MakeFilter(double from_rate, double to_rate) {
  constexpr double kLargestRise = 64;
  if (from_rate * kLargestRise < to_rate) Fail("a sample rate of {:g} Hz is too low for speech", from_rate);
  const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
  soxr_error_t error = nullptr;
  static std::mutex creating;  // libsoxr sets globals when it makes a filter.
  const std::lock_guard lock(creating);
  Filter filter(soxr_create(from_rate, to_rate, 1, &error, nullptr, &quality, nullptr), soxr_delete);
  if (error != nullptr) Fail("cannot resample from {} to {} Hz: {}", from_rate, to_rate, error);
  return filter;
}

}  // namespace

Vector Resample(std::span<const float> samples, double from_rate, double to_rate) {
  if (from_rate == to_rate || samples.empty()) return {samples.begin(), samples.end()};
  const double length = std::round(static_cast<double>(samples.size()) * to_rate / from_rate);
  if (!(length >= 0 && length <= INT32_MAX)) {
    Fail("{} samples at {} Hz would be too many at {} Hz", samples.size(), from_rate, to_rate);
  }
  const Filter filter = MakeFilter(from_rate, to_rate);
  Vector resampled(static_cast<size_t>(length));
  if (resampled.empty()) return resampled;
  size_t made = 0;
  soxr_error_t error =
      soxr_process(filter.get(), samples.data(), samples.size(), nullptr, resampled.data(), resampled.size(), &made);
  if (error == nullptr && made < resampled.size())
    error = soxr_process(filter.get(), nullptr, 0, nullptr, &resampled[made], resampled.size() - made, &made);
  if (error != nullptr) Fail("cannot resample from {} to {} Hz: {}", from_rate, to_rate, error);
  return resampled;
}

Resampler::Resampler(int32_t from_rate, int32_t to_rate) : filter_(nullptr, soxr_delete), piece_(from_rate / 100 + 1) {
  if (from_rate != to_rate) filter_ = MakeFilter(from_rate, to_rate);
}

// Without samples, it drains the filter.
void Resampler::Convert(const float* samples, size_t count, Vector& out) {
  std::array<float, 2048> block;
  size_t made = block.size();
  while (count > 0 || made == block.size()) {
    size_t used = 0;
    const soxr_error_t error = soxr_process(filter_.get(), samples, count, &used, block.data(), block.size(), &made);
    if (error != nullptr) Fail("cannot resample: {}", error);
    out.insert(out.end(), block.begin(), block.begin() + static_cast<ptrdiff_t>(made));
    samples += used;
    count -= used;
  }
}

Vector Resampler::Accept(std::span<const float> samples) {
  if (filter_ == nullptr) return {samples.begin(), samples.end()};
  waiting_.insert(waiting_.end(), samples.begin(), samples.end());
  Vector out;
  size_t done = 0;
  for (; done + piece_ <= waiting_.size(); done += piece_) Convert(&waiting_[done], piece_, out);
  waiting_.erase(waiting_.begin(), waiting_.begin() + static_cast<ptrdiff_t>(done));
  return out;
}

Vector Resampler::Flush() {
  Vector out;
  if (filter_ == nullptr) return out;
  if (!waiting_.empty()) Convert(waiting_.data(), waiting_.size(), out);
  waiting_.clear();
  Convert(nullptr, 0, out);
  return out;
}

}  // namespace doppio::audio
