// What lies between a speaker and a recording, made up at random: rooms, microphones and telephone lines.
#pragma once

#include <cstdint>
#include <span>

#include "base/random.h"
#include "io/matrix.h"

namespace doppio::audio {

// An impulse response, with a reverberation time from 0.15 of `longest` seconds to all of it. The direct sound is its
// first and greatest tap.
Vector MakeUpRoom(int32_t sample_rate, float longest, Random& random);

// The response's greatest tap is taken as the direct sound, so words keep their times. The level stays as it was.
void Reverberate(std::span<const float> room, std::span<float> samples);

// Tilts the spectrum, and raises or lowers three bands, each by up to `decibels`. The level stays as it was.
void Colour(int32_t sample_rate, float decibels, Random& random, std::span<float> samples);

// Leaves what is below 3.4 to 3.9 kHz, and half of the time only what is above 100 to 350 Hz.
void PassThroughTelephone(int32_t sample_rate, Random& random, std::span<float> samples);

}  // namespace doppio::audio
