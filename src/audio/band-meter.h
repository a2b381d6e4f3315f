// Finds how high a recording's sound reaches. The sample rate does not tell, since telephone calls are often stored at
// a higher one.
#pragma once

#include <array>

#include "audio/wave.h"

namespace doppio::audio {

class BandMeter {
 public:
  // It listens to a part of each block, in all channels.
  void Add(const Wave& block);

  // In Hz. It is half the sample rate unless there is enough sound to show that the top is empty.
  float Top() const;

 private:
  static constexpr int kStep = 250;  // Hz
  static constexpr int kCount = 31;

  int32_t sample_rate_ = 0;
  Vector window_;
  std::array<float, kCount> twice_cosine_{};
  std::array<double, kCount> power_{};  // At kStep, 2 kStep and so on.
  int64_t frames_ = 0;
};

}  // namespace doppio::audio
