// Serves random noise clips at the rate of the speech, within a budget of memory.
//
// Decoding and resampling cost far more than mixing, so their result is cached until the budget is full. Nothing is
// evicted, since with uniform draws one set of files is as good as another; of the rest only the excerpt is read.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "audio/noise/noise-set.h"
#include "base/function-ref.h"
#include "base/random.h"

namespace doppio::audio {

struct NoiseBankOptions {
  float cache_mb = 1024;
  std::string access = "auto";
  int32_t noise_channel = -1;
  bool look_first = true;  // As in NoiseSet::Open.
};

struct DrawnClip {
  std::unique_ptr<Clip> clip;
  int32_t index = 0;         // In the noise set
  int64_t first_sample = 0;  // Where the clip starts in its recording: not 0 only for a block of the pool
};

class NoiseBank {
 public:
  // The stream orders the pool.
  NoiseBank(const NoiseBankOptions& options, const std::string& source, RandomStream stream);
  NoiseBank(const NoiseBankOptions& options, std::vector<io::ScriptLine> files, RandomStream stream);

  // These two are safe to call from several threads.
  DrawnClip Draw(int32_t sample_rate, Random& random);
  double MeanSquare(const DrawnClip& drawn);  // Of the whole clip

  // With --access=pool, draws come only from blocks in memory, which are read from disk in order. Call RotatePool
  // before every kUtterancesPerRotation utterances, while no clip is in use: the first call fills the pool, at this
  // rate, and each later one replaces its oldest block.
  static constexpr int kUtterancesPerRotation = 16;
  bool uses_pool() const { return uses_pool_; }
  void RotatePool(int32_t sample_rate);

  const std::string& key(const DrawnClip& drawn) const { return set_->keys()[drawn.index]; }
  const NoiseCounters& counters() const { return counters_; }
  int64_t bytes_held() const { return bytes_held_; }
  void LogCounters() const;

 private:
  struct Version {      // Of a recording, at one sample rate
    Samples16 samples;  // Empty unless it is cached
    std::optional<double> mean_square;
  };
  struct Recording {
    std::mutex mutex;
    bool resampled = false;
    std::map<int32_t, Version> versions;
  };
  struct Block {
    int32_t index;
    int64_t first_sample;
    Samples16 samples;
  };

  NoiseBank(const NoiseBankOptions& options, FunctionRef<std::unique_ptr<NoiseSet>()> open, RandomStream stream);

  std::unique_ptr<Clip> OpenConverted(int32_t index, int32_t sample_rate);
  std::unique_ptr<Clip> OpenThroughCache(int32_t index, int32_t sample_rate);
  bool Reserve(int64_t bytes);
  int64_t NextBlockLength();
  void LoadNextBlock();

  NoiseCounters counters_;
  std::unique_ptr<NoiseSet> set_;
  ClipConverter converter_;
  int64_t budget_;
  std::atomic<int64_t> bytes_held_ = 0;
  std::vector<Recording> recordings_;

  bool uses_pool_;
  std::deque<Block> pool_;
  int32_t pool_rate_ = 0;
  bool pool_has_all_ = false;
  std::vector<int32_t> pool_order_;
  size_t pool_turn_ = 0;           // How many recordings the pool has finished reading
  std::unique_ptr<Clip> reading_;  // The one that it is in the middle of
  int64_t reading_position_ = 0;
};

}  // namespace doppio::audio
