// The mean of a recording's channels. One that runs against the others, as from a miswired microphone, would cancel
// them, so it is inverted first.
#pragma once

#include <vector>

#include "audio/wave.h"

namespace doppio::audio {

class Downmixer {
 public:
  // Judges the channels by this block and all earlier ones.
  void Learn(const Wave& block);

  // Leaves one channel.
  void Mix(Wave& block) const;

 private:
  struct Channel {  // Against the sum of those before it.
    float sign = 1;
    double product = 0;
    double own_energy = 0;
    double others_energy = 0;
  };

  std::vector<Channel> channels_;
};

inline void Downmix(Wave& wave) {
  Downmixer mixer;
  mixer.Learn(wave);
  mixer.Mix(wave);
}

}  // namespace doppio::audio
