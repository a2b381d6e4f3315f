#include "support/data.h"

#include <cmath>

#include "audio/wave.h"
#include "base/random.h"
#include "support/bytes.h"

namespace doppio::testing {

Matrix GaussianMatrix(int32_t rows, int32_t cols, int64_t seed) {
  Random random(seed);
  Matrix matrix(rows, cols);
  for (float& value : matrix.values()) value = random.Gaussian();
  return matrix;
}

Vector SpeechLikeSamples(int32_t length, int64_t seed) {
  Random random(seed);
  const double pitch = 0.04 + 0.04 * random.Uniform();
  Vector samples(length);
  for (int32_t i = 0; i < length; ++i) {
    const double phase = pitch * i + 9 * std::sin(i / 900.0);
    const double voice = std::sin(phase) + 0.5 * std::sin(3 * phase) + 0.2 * std::sin(11 * phase);
    samples[i] = std::round(static_cast<float>(4000 * std::sin(i / 1300.0) * voice) + 100 * random.Gaussian() + 70);
  }
  return samples;
}

std::string WavBytes(const Matrix& samples, int32_t sample_rate) {
  return BytesOf(audio::Wave{sample_rate, samples}, true);
}

std::string WavBytes(const Vector& samples, int32_t sample_rate) {
  return WavBytes(Matrix(1, static_cast<int32_t>(samples.size()), samples), sample_rate);
}

}  // namespace doppio::testing
