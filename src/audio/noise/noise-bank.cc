#include "audio/noise/noise-bank.h"

#include <algorithm>
#include <numeric>

#include "audio/samples.h"
#include "base/integer-math.h"
#include "base/log.h"
#include "base/text.h"

namespace doppio::audio {
namespace {

constexpr int64_t kMegabyte = 1'000'000;
constexpr int64_t kSampleSize = sizeof(int16_t);
constexpr int64_t kLargestBlock = 8 * kMegabyte;  // A hard disk then spends most of its time reading, not seeking.
constexpr int64_t kFewestBlocks = 8;

}  // namespace

NoiseBank::NoiseBank(const NoiseBankOptions& options, const std::string& source, RandomStream stream)
    : NoiseBank(
          options, [&] { return NoiseSet::Open(source, options.noise_channel, counters_, options.look_first); },
          stream) {}

NoiseBank::NoiseBank(const NoiseBankOptions& options, std::vector<io::ScriptLine> files, RandomStream stream)
    : NoiseBank(
          options, [&] { return NoiseSet::Open(std::move(files), options.noise_channel, counters_); }, stream) {}

NoiseBank::NoiseBank(const NoiseBankOptions& options, FunctionRef<std::unique_ptr<NoiseSet>()> open,
                     RandomStream stream)
    : set_(open()),
      budget_(static_cast<int64_t>(double{options.cache_mb} * kMegabyte)),
      recordings_(set_->keys().size()),
      uses_pool_(options.access == "pool") {
  if (!uses_pool_) return;
  if (budget_ < kMegabyte) Fail(ErrorKind::kBadSetting, "`access`=pool needs `cache_mb` of at least 1");
  pool_order_.resize(recordings_.size());
  std::iota(pool_order_.begin(), pool_order_.end(), 0);
  Random(stream).Shuffle(pool_order_);
}

DrawnClip NoiseBank::Draw(int32_t sample_rate, Random& random) {
  ++counters_.requests;
  if (!uses_pool_) {
    const int32_t index = random.Integer(0, static_cast<int32_t>(recordings_.size()) - 1);
    return {OpenThroughCache(index, sample_rate), index};
  }
  if (pool_.empty()) Fail("the noise pool is used before RotatePool has filled it");
  ++counters_.hits;
  const Block& block = pool_[random.Integer(0, static_cast<int32_t>(pool_.size()) - 1)];
  std::unique_ptr<Clip> clip = ViewSamples(block.samples, pool_rate_);
  if (sample_rate != pool_rate_) clip = converter_.Convert(std::move(clip), sample_rate);
  return {std::move(clip), block.index, block.first_sample * sample_rate / pool_rate_};
}

std::unique_ptr<Clip> NoiseBank::OpenConverted(int32_t index, int32_t sample_rate) {
  std::unique_ptr<Clip> clip = set_->OpenClip(index);
  if (clip->sample_rate() != sample_rate) recordings_[index].resampled = true;
  return converter_.Convert(std::move(clip), sample_rate);
}

std::unique_ptr<Clip> NoiseBank::OpenThroughCache(int32_t index, int32_t sample_rate) {
  // A pack at this rate is left to the system's page cache, where all processes share one copy.
  if (sample_rate == set_->ready_rate()) return set_->OpenClip(index);
  Recording& recording = recordings_[index];
  const std::lock_guard lock(recording.mutex);  // Of several threads that miss at once, only the first loads.
  Samples16& cached = recording.versions[sample_rate].samples;
  if (cached.empty()) {
    std::unique_ptr<Clip> clip = OpenConverted(index, sample_rate);
    if (!Reserve(clip->length() * kSampleSize)) return clip;
    cached = LoadSamples(*clip, 0, clip->length());
  } else {
    ++counters_.hits;
  }
  return ViewSamples(cached, sample_rate);
}

bool NoiseBank::Reserve(int64_t bytes) {
  for (int64_t held = bytes_held_; held + bytes <= budget_;) {
    if (bytes_held_.compare_exchange_weak(held, held + bytes)) return true;
  }
  return false;
}

double NoiseBank::MeanSquare(const DrawnClip& drawn) {
  Clip& clip = *drawn.clip;
  const auto measure = [&] {
    double sum = 0;
    clip.ForEachPiece(0, clip.length(), [&](std::span<const float> piece) { sum += SumOfSquares(piece); });
    return sum / static_cast<double>(clip.length());
  };
  if (uses_pool_) return measure();
  Recording& recording = recordings_[drawn.index];
  const std::lock_guard lock(recording.mutex);
  std::optional<double>& known = recording.versions[clip.sample_rate()].mean_square;
  if (!known) known = measure();
  return *known;
}

// A long recording is cut into blocks of equal size.
int64_t NoiseBank::NextBlockLength() {
  if (!reading_) reading_ = OpenConverted(pool_order_[pool_turn_ % pool_order_.size()], pool_rate_);
  const int64_t left = reading_->length() - reading_position_;
  return left / CeilDiv(left, std::min(kLargestBlock, budget_ / kFewestBlocks) / kSampleSize);
}

void NoiseBank::LoadNextBlock() {
  const int64_t length = NextBlockLength();
  for (; !Reserve(length * kSampleSize); pool_.pop_front())
    bytes_held_ -= std::ssize(pool_.front().samples) * kSampleSize;
  pool_.push_back({pool_order_[pool_turn_ % pool_order_.size()], reading_position_,
                   LoadSamples(*reading_, reading_position_, length)});
  reading_position_ += length;
  if (reading_position_ < reading_->length()) return;
  reading_.reset();
  reading_position_ = 0;
  ++pool_turn_;
}

void NoiseBank::RotatePool(int32_t sample_rate) {
  if (!uses_pool_ || pool_has_all_) return;
  if (!pool_.empty()) return LoadNextBlock();
  pool_rate_ = sample_rate;
  while (!pool_has_all_ && bytes_held_ + NextBlockLength() * kSampleSize <= budget_) {
    LoadNextBlock();
    pool_has_all_ = pool_turn_ == pool_order_.size();
  }
}

void NoiseBank::LogCounters() const {
  const int64_t requests = counters_.requests;
  const int64_t hits = counters_.hits;
  Log("Noise: {} draws, hit rate {:.1f}%, {} decodes, {} bytes read, {} seeks, {} held in memory.", requests,
      100.0 * static_cast<double>(hits) / static_cast<double>(std::max<int64_t>(requests, 1)), counters_.decodes.load(),
      counters_.bytes_read.load(), counters_.seeks.load(), FormatBytes(static_cast<double>(bytes_held_)));
  const auto resampled =
      std::count_if(recordings_.begin(), recordings_.end(), [](const Recording& r) { return r.resampled; });
  if (resampled > 0) Log("{} noise recordings were resampled; wav-pack-noise does that once for all runs.", resampled);
}

}  // namespace doppio::audio
