#include "audio/scene/convolution.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <numbers>

#include "io/matrix.h"

namespace doppio::audio {
namespace {

struct Complexes {
  explicit Complexes(int64_t size) : re(size), im(size) {}

  Vector re;
  Vector im;
};

// Of a power of 2. A spectrum is only multiplied by another and transformed back, so it stays in bit-reversed order.
class ScrambledFourier {
 public:
  explicit ScrambledFourier(int64_t size) : size_(size), roots_(size) {
    const std::complex<double> step = std::polar(1.0, -2 * std::numbers::pi / static_cast<double>(size));
    std::complex<double> root = 1;
    for (int64_t k = size / 2; k < size; ++k, root *= step) {
      roots_.re[k] = static_cast<float>(root.real());
      roots_.im[k] = static_cast<float>(root.imag());
    }
    for (int64_t k = size / 2 - 1; k > 0; --k) {
      roots_.re[k] = roots_.re[2 * k];
      roots_.im[k] = roots_.im[2 * k];
    }
  }

  void Forward(Complexes& x) const {
    for (int64_t half = size_ / 2; half > 0; half /= 2) Pass<true>(half, x);
  }

  // The result is `size` times too large.
  void Backward(Complexes& x) const {
    for (int64_t half = 1; half < size_; half *= 2) Pass<false>(half, x);
  }

 private:
  template <bool kForward>
  void Pass(int64_t half, Complexes& x) const {
    const float* cosines = &roots_.re[half];
    const float* sines = &roots_.im[half];
    for (int64_t first = 0; first < size_; first += 2 * half) {
      float* re = &x.re[first];
      float* im = &x.im[first];
#pragma omp simd
      for (int64_t k = 0; k < half; ++k) {
        const float a = re[k + half];
        const float b = im[k + half];
        const float c = kForward ? re[k] - a : a * cosines[k] + b * sines[k];
        const float d = kForward ? im[k] - b : b * cosines[k] - a * sines[k];
        re[k + half] = kForward ? c * cosines[k] - d * sines[k] : re[k] - c;
        im[k + half] = kForward ? c * sines[k] + d * cosines[k] : im[k] - d;
        re[k] += kForward ? a : c;
        im[k] += kForward ? b : d;
      }
    }
  }

  int64_t size_;
  Complexes roots_;  // Those of the pass over blocks of 2h begin at h.
};

}  // namespace

// By overlap and add. The response is real, so two blocks go through at once, as the real and the imaginary part.
void Convolve(std::span<const float> response, int64_t center, std::span<float> samples) {
  const int64_t taps = std::ssize(response);
  const int64_t length = std::ssize(samples);
  const auto size = static_cast<int64_t>(std::bit_ceil<uint64_t>(taps + std::min(2 * taps, length / 2 + 1)));
  const int64_t block = size - taps + 1;
  const ScrambledFourier fourier(size);
  Complexes filter(size);
  for (int64_t i = 0; i < taps; ++i) filter.re[i] = response[i] / static_cast<float>(size);
  fourier.Forward(filter);

  Vector sum(std::max(length + block + size, center + length));
  Complexes x(size);
  for (int64_t first = 0; first < length; first += 2 * block) {
    const auto take = [&](int64_t from, Vector& part) {
      const auto end = std::copy(samples.begin() + std::min(from, length),
                                 samples.begin() + std::min(from + block, length), part.begin());
      std::fill(end, part.end(), 0.0F);
    };
    take(first, x.re);
    take(first + block, x.im);
    fourier.Forward(x);
    for (int64_t k = 0; k < size; ++k) {
      const float re = x.re[k];
      x.re[k] = re * filter.re[k] - x.im[k] * filter.im[k];
      x.im[k] = re * filter.im[k] + x.im[k] * filter.re[k];
    }
    fourier.Backward(x);
    for (int64_t k = 0; k < size; ++k) sum[first + k] += x.re[k];
    for (int64_t k = 0; k < size; ++k) sum[first + block + k] += x.im[k];
  }
  std::copy_n(sum.begin() + center, length, samples.begin());
}

}  // namespace doppio::audio
