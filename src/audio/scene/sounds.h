// Sounds that are not speech, made up at random, for training without recordings of noise. Their level is 1.
#pragma once

#include <cstdint>

#include "base/random.h"
#include "io/matrix.h"

namespace doppio::audio {

// Steady noise of some colour, as of a fan or an amplifier.
Vector MakeUpHiss(int32_t sample_rate, int64_t length, Random& random);

// One or two of: hiss, swells as of wind or engines, knocks and crackle, and pitched sounds as of alarms or animals.
Vector MakeUpNoise(int32_t sample_rate, int64_t length, Random& random);

}  // namespace doppio::audio
