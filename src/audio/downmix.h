// The mean of a recording's channels. One that runs against the others, as from a miswired microphone, would cancel
// them, so it is inverted first.
#pragma once

#include <span>
#include <vector>

#include "audio/wave.h"

namespace doppio::audio {

class Downmixer {
 public:
  // Leaves one channel. It judges the channels as it goes, by the last second or so.
  void Follow(Wave& block);

  // The same in two steps, for audio that is not read in order: one judgement, which then holds.
  void Learn(const Wave& block) { Learn(block, 0, block.length()); }
  void Mix(Wave& block) const;

 private:
  void Learn(const Wave& block, int32_t begin, int32_t end);
  void Mix(const Wave& block, int32_t begin, std::span<float> out) const;

  struct Channel {  // Against the sum of those before it.
    float sign = 1;
    double product = 0;
    double own_energy = 0;
    double others_energy = 0;
  };

  std::vector<Channel> channels_;
};

inline void Downmix(Wave& wave) { Downmixer().Follow(wave); }

}  // namespace doppio::audio
