// A list of noise recordings on disk: a script of audio files, an archive, or a pack.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "audio/disk-file.h"
#include "audio/noise/clip.h"
#include "io/script.h"

namespace doppio::audio {

class NoiseSet {
 public:
  // `source` is an rspecifier or the path of a pack. `channel` counts from 0, or is -1 for the mix of all. The result
  // is never empty. With `look_first`, a missing file is an Error now, and not at the draw that chooses it.
  static std::unique_ptr<NoiseSet> Open(const std::string& source, int32_t channel, NoiseCounters& counters,
                                        bool look_first = true);

  // From the lines of a script, of which there must be one.
  static std::unique_ptr<NoiseSet> Open(std::vector<io::ScriptLine> files, int32_t channel, NoiseCounters& counters);

  virtual ~NoiseSet() = default;

  const std::vector<std::string>& keys() const { return keys_; }

  // The rate at which the clips need neither decoding nor converting, or 0.
  virtual int32_t ready_rate() const { return 0; }

  // At its own sample rate, with at least one sample. Errors name the entry. Safe to call from several threads.
  virtual std::unique_ptr<Clip> OpenClip(int32_t index) = 0;

 protected:
  std::vector<std::string> keys_;
};

}  // namespace doppio::audio
