#pragma once

#include <cstdint>
#include <span>

namespace doppio::audio {

// Filters the samples in place by a finite impulse response, whose tap `center` stands for no delay. It uses Fourier
// transforms, so a long response costs hardly more than a short one.
void Convolve(std::span<const float> response, int64_t center, std::span<float> samples);

}  // namespace doppio::audio
