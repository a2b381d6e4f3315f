#include "data/spool.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/error.h"
#include "base/log.h"

namespace doppio::data {

void Spool::Share(std::span<Utterance> utterances, Keep keep) {
  const auto spool = std::make_shared<Spool>(keep);
  for (Utterance& utterance : utterances) {
    if (utterance.segment) utterance.spool = spool;
  }
}

bool Spool::Knows(const std::string& recording) {
  const std::lock_guard lock(mutex_);
  return entries_.contains(recording);
}

audio::Wave Spool::Read(const std::string& recording, audio::Segment segment,
                        FunctionRef<const audio::Wave&()> decode) {
  std::unique_lock all(mutex_);
  Entry& entry = entries_[recording];
  all.unlock();
  std::unique_lock own(entry.mutex);
  if (entry.offset && segment.channel < entry.channels) {
    own.unlock();
    return Fetch(entry, segment);
  }
  const audio::Wave& wave = decode();
  if (++entry.decodings == (keep_ == Keep::kAtOnce ? 1 : 2)) Store(wave, entry);
  return audio::CutSegment(wave, segment);
}

// A disk that is full or cannot be written costs only time.
void Spool::Store(const audio::Wave& wave, Entry& entry) {
  const std::span<const float> values = wave.samples.values();
  const bool narrow = std::all_of(values.begin(), values.end(),
                                  [](float x) { return x >= INT16_MIN && x <= INT16_MAX && x == std::trunc(x); });
  const std::vector<int16_t> shorts(values.begin(), narrow ? values.end() : values.begin());
  const std::span<const std::byte> bytes = narrow ? std::as_bytes(std::span(shorts)) : std::as_bytes(values);
  const std::lock_guard lock(append_mutex_);
  if (room_ == 0) return;
  try {
    if (!file_) room_ = file_.emplace(counters_).FreeSpace() / 2;
    if (file_->size() + std::ssize(bytes) > room_) Fail("they would fill over half of the space in $TMPDIR");
    const int64_t offset = file_->size();
    file_->Append(bytes);
    entry.offset = offset;
  } catch (const Error& error) {
    Warn("Some recordings will be decoded again for their segments, which is slow: {}", error.what());
    room_ = 0;
  }
  entry.narrow = narrow;
  entry.sample_rate = wave.sample_rate;
  entry.channels = wave.channels();
  entry.length = wave.length();
  entry.missing_samples = wave.missing_samples;
}

audio::Wave Spool::Fetch(const Entry& entry, audio::Segment segment) {
  const audio::SampleRange range = audio::RangeOf(segment, entry.sample_rate, entry.length);
  audio::Wave wave{entry.sample_rate, Matrix(segment.channel < 0 ? entry.channels : 1, range.length)};
  if (range.begin + range.length == entry.length) wave.missing_samples = entry.missing_samples;
  std::vector<int16_t> shorts(entry.narrow ? range.length : 0);
  for (int32_t row = 0; row < wave.channels(); ++row) {
    const int64_t first = int64_t{std::max(segment.channel, 0) + row} * entry.length + range.begin;
    const std::span<float> samples = wave.samples.Row(row);
    file_->Read(*entry.offset + first * (entry.narrow ? 2 : 4),
                entry.narrow ? std::as_writable_bytes(std::span(shorts)) : std::as_writable_bytes(samples));
    std::copy(shorts.begin(), shorts.end(), samples.begin());
  }
  return wave;
}

}  // namespace doppio::data
