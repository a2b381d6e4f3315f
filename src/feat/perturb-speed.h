// Speed perturbation that also gives utterances a few lengths, so that whole utterances can share a minibatch.
#pragma once

#include <cstdint>

#include "audio/wave.h"

namespace doppio::feat {

// The allowed lengths, in frames, are multiples of the subsampling factor, each about length_ratio times the one
// before. They do not depend on the data.
struct AllowedLengthOptions {
  float length_ratio = 1.12F;
  int32_t frame_subsampling_factor = 3;
  float frame_length = 25;  // ms
  float frame_shift = 10;   // ms
};

// Plays the audio at about `speed` times its own, changing its pitch too, so that it has an allowed number of frames.
audio::Wave PerturbToAllowedLength(const audio::Wave& wave, double speed, const AllowedLengthOptions& options);

}  // namespace doppio::feat
