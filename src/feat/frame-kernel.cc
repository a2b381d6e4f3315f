// Each SIMD lane holds one frame, so every step, the FFT included, is the scalar algorithm on whole vectors, with no
// shuffles. That is why there is no FFT library here: one call of KissFFT takes longer than a frame does here.

#include "feat/frame-kernel.h"

#include <algorithm>
#include <limits>
#include <numbers>

#include "base/integer-math.h"
#include "cudamatrix/cpu/simd-targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "feat/frame-kernel.cc"
#include <hwy/foreach_target.h>
// These must follow foreach_target.h.
#include <hwy/aligned_allocator.h>
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, 16>;
using Lanes = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr int64_t kLanes = hn::MaxLanes(kTag);
constexpr float kEpsilon = std::numeric_limits<float>::epsilon();

HWY_INLINE Lanes All(float value) { return hn::Set(kTag, value); }
HWY_INLINE Lanes FlooredLog(Lanes x, float floor) { return hn::Log(kTag, hn::Max(x, All(floor))); }

struct Complex {
  Lanes re;
  Lanes im;
};

HWY_INLINE Complex Sum(Complex a, Complex b) { return {hn::Add(a.re, b.re), hn::Add(a.im, b.im)}; }
HWY_INLINE Complex Difference(Complex a, Complex b) { return {hn::Sub(a.re, b.re), hn::Sub(a.im, b.im)}; }
HWY_INLINE Complex TimesMinusI(Complex a) { return {a.im, hn::Neg(a.re)}; }
HWY_INLINE Complex Times(Complex a, std::complex<float> w) {
  const Lanes re = All(w.real());
  const Lanes im = All(w.imag());
  return {hn::NegMulAdd(a.im, im, hn::Mul(a.re, re)), hn::MulAdd(a.re, im, hn::Mul(a.im, re))};
}

// An array of vectors, or of pairs of them as complex numbers.
struct Rows {
  float* data;

  HWY_INLINE Lanes Get(int64_t i) const { return hn::Load(kTag, data + i * kLanes); }
  HWY_INLINE void Put(int64_t i, Lanes value) const { hn::Store(value, kTag, data + i * kLanes); }
  HWY_INLINE Complex GetComplex(int64_t i) const { return {Get(2 * i), Get(2 * i + 1)}; }
  HWY_INLINE void PutComplex(int64_t i, Complex value) const {
    Put(2 * i, value.re);
    Put(2 * i + 1, value.im);
  }
};

using Twiddles = std::span<const std::complex<float>>;

// One pass of Stockham's self-sorting FFT, which splits `stride` interleaved transforms of radix * count points:
//   out[q + stride (radix p + k)] = w^(p k) sum_j in[q + stride (p + j count)] exp(-2 pi i j k / radix)
// with w = exp(-2 pi i / (radix count)). The twiddles are those of twice as many points as the whole transform has.
void RadixFourPass(Twiddles twiddles, int64_t count, int64_t stride, Rows in, Rows out) {
  const int64_t quarter = count * stride;
  for (int64_t base = 0; base < quarter; base += stride) {
    const std::complex<float> w1 = twiddles[2 * base];
    const std::complex<float> w2 = twiddles[4 * base];
    const std::complex<float> w3 = twiddles[6 * base];
    for (int64_t q = 0; q < stride; ++q) {
      const Complex a = in.GetComplex(base + q);
      const Complex b = in.GetComplex(base + q + quarter);
      const Complex c = in.GetComplex(base + q + 2 * quarter);
      const Complex d = in.GetComplex(base + q + 3 * quarter);
      const Complex turned = TimesMinusI(Difference(b, d));
      out.PutComplex(4 * base + q, Sum(Sum(a, c), Sum(b, d)));
      out.PutComplex(4 * base + q + stride, Times(Sum(Difference(a, c), turned), w1));
      out.PutComplex(4 * base + q + 2 * stride, Times(Difference(Sum(a, c), Sum(b, d)), w2));
      out.PutComplex(4 * base + q + 3 * stride, Times(Difference(Difference(a, c), turned), w3));
    }
  }
}

void AnyRadixPass(Twiddles twiddles, int64_t radix, int64_t count, int64_t stride, Rows in, Rows out) {
  const int64_t part = count * stride;
  for (int64_t base = 0; base < part; base += stride) {
    for (int64_t k = 0; k < radix; ++k) {
      for (int64_t q = 0; q < stride; ++q) {
        Complex sum = in.GetComplex(base + q);
        for (int64_t j = 1, turn = k; j < radix; ++j, turn += turn + k < radix ? k : k - radix) {
          sum = Sum(sum, Times(in.GetComplex(base + q + j * part), twiddles[2 * turn * part]));
        }
        out.PutComplex(radix * base + q + k * stride, Times(sum, twiddles[2 * base * k]));
      }
    }
  }
}

// Replaces N real samples by the first N/2 bins of their power spectrum. Even and odd samples are transformed together
// as the complex z, and X[k] = (Z[k] + conj Z[-k]) / 2 - i exp(-2 pi i k / N) (Z[k] - conj Z[-k]) / 2.
void PowerSpectrum(Twiddles twiddles, Rows& rows, Rows& spare) {
  const int64_t half = std::ssize(twiddles) / 2;
  for (int64_t count = half, stride = 1; count > 1; stride = half / count) {
    int64_t radix = count % 4 == 0 ? 4 : 2;
    while (count % radix != 0) ++radix;
    count /= radix;
    radix == 4 ? RadixFourPass(twiddles, count, stride, rows, spare)
               : AnyRadixPass(twiddles, radix, count, stride, rows, spare);
    std::swap(rows, spare);
  }
  for (int64_t k = 0; k < half; ++k) {
    const Complex z = rows.GetComplex(k);
    Complex mirror = rows.GetComplex(k == 0 ? 0 : half - k);
    mirror.im = hn::Neg(mirror.im);
    const Complex twice = Sum(Sum(z, mirror), Times(TimesMinusI(Difference(z, mirror)), twiddles[k]));
    spare.Put(k, hn::Mul(All(0.25), hn::MulAdd(twice.re, twice.re, hn::Mul(twice.im, twice.im))));
  }
  std::swap(rows, spare);
}

// Lanes past the last frame repeat it. Beyond its ends the audio is mirrored.
void GatherFrames(const feat::FrameOptions& options, std::span<const float> samples, int64_t first, int64_t last,
                  Rows rows) {
  const int64_t size = options.WindowSize();
  const int64_t length = std::ssize(samples);
  for (int64_t lane = 0; lane < kLanes; ++lane) {
    const int64_t start = options.FrameStart(std::min(first + lane, last));
    float* out = rows.data + lane;
    if (start >= 0 && start + size <= length) {
      for (int64_t i = 0; i < size; ++i) out[i * kLanes] = samples[start + i];
      continue;
    }
    for (int64_t i = 0; i < size; ++i) {
      const int64_t position = FloorMod(start + i, 2 * length);
      out[i * kLanes] = samples[std::min(position, 2 * length - 1 - position)];
    }
  }
}

// Box-Muller: a draw gives a radius and an angle, so the noise of two samples. `rows` has room for an even number.
void AddDither(RandomStream stream, float deviation, int64_t first, int64_t size, Rows rows, Rows spare) {
  const int64_t pairs = CeilDiv<int64_t>(size, 2);
  for (int64_t pair = 0; pair < pairs; ++pair) {
    float* uniforms = spare.data + 2 * pair * kLanes;
    for (int64_t lane = 0; lane < kLanes; ++lane) {
      const uint64_t bits = stream.Bits((first + lane) * pairs + pair);
      uniforms[lane] = static_cast<float>(static_cast<int32_t>(bits >> 40) + 1);
      uniforms[lane + kLanes] = static_cast<float>(static_cast<int32_t>(bits & 0xFFFFFF));
    }
  }
  for (int64_t pair = 0; pair < pairs; ++pair) {
    const Complex draw = spare.GetComplex(pair);
    const Lanes log = hn::Log(kTag, hn::Mul(draw.re, All(0x1p-24F)));
    const Lanes radius = hn::Sqrt(hn::Abs(hn::Mul(log, All(2 * deviation * deviation))));
    const Lanes angle = hn::Mul(draw.im, All(2 * std::numbers::pi_v<float> * 0x1p-24F));
    const Complex noise{hn::Mul(radius, hn::Cos(kTag, angle)), hn::Mul(radius, hn::Sin(kTag, angle))};
    rows.PutComplex(pair, Sum(rows.GetComplex(pair), noise));
  }
}

// Removes the mean, applies pre-emphasis and the window, and pads with zeros. Returns the energy.
Lanes ShapeFrames(const feat::FeatureTables& tables, Rows rows) {
  const feat::FrameOptions& options = tables.options.frame;
  const int64_t size = std::ssize(tables.window);
  Lanes mean = All(0);
  if (options.remove_dc_offset) {
    for (int64_t i = 0; i < size; ++i) mean = hn::Add(mean, rows.Get(i));
    mean = hn::Div(mean, All(static_cast<float>(size)));
  }
  const Lanes emphasis = All(options.preemphasis_coefficient);
  Lanes previous = hn::Sub(rows.Get(0), mean);
  Lanes raw_energy = All(0);
  Lanes shaped_energy = All(0);
  for (int64_t i = 0; i < size; ++i) {
    const Lanes raw = hn::Sub(rows.Get(i), mean);
    const Lanes shaped = hn::Mul(hn::NegMulAdd(emphasis, previous, raw), All(tables.window[i]));
    raw_energy = hn::MulAdd(raw, raw, raw_energy);
    shaped_energy = hn::MulAdd(shaped, shaped, shaped_energy);
    rows.Put(i, shaped);
    previous = raw;
  }
  for (int64_t i = size; i < std::ssize(tables.twiddles); ++i) rows.Put(i, All(0));
  return tables.options.raw_energy ? raw_energy : shaped_energy;
}

void ApplyFilters(std::span<const feat::Filter> filters, Rows in, Rows out) {
  int64_t row = 0;
  for (const feat::Filter& filter : filters) {
    Lanes sum = All(0);
    int64_t i = filter.first;
    for (const float weight : filter.weights) sum = hn::MulAdd(All(weight), in.Get(i++), sum);
    out.Put(row++, sum);
  }
}

}  // namespace

void ComputeFramesInLanes(const feat::FeatureTables& tables, std::span<const float> samples, RandomStream dither,
                          Matrix& features) {
  const feat::FeatureOptions& options = tables.options;
  const int64_t bins = options.mel.num_mel_bins;
  const int64_t room = std::max(std::ssize(tables.twiddles), bins + 1) * kLanes;
  const auto storage = hwy::AllocateAligned<float>(2 * room);
  if (!storage) throw std::bad_alloc();
  std::fill_n(storage.get(), 2 * room, 0.0F);
  Rows rows{storage.get()};
  Rows spare{storage.get() + room};
  for (int64_t first = 0; first < features.rows(); first += kLanes) {
    GatherFrames(options.frame, samples, first, features.rows() - 1, rows);
    if (options.frame.dither != 0)
      AddDither(dither, options.frame.dither, first, std::ssize(tables.window), rows, spare);
    const Lanes energy = ShapeFrames(tables, rows);
    PowerSpectrum(tables.twiddles, rows, spare);
    for (int64_t k = 0; !options.use_power && k < std::ssize(tables.twiddles) / 2; ++k)
      rows.Put(k, hn::Sqrt(rows.Get(k)));
    ApplyFilters(tables.mel_filters, rows, spare);
    for (int64_t k = 0; options.use_log_fbank && k < bins; ++k) spare.Put(k, FlooredLog(spare.Get(k), kEpsilon));
    spare.Put(bins, FlooredLog(energy, std::max(kEpsilon, options.energy_floor)));
    ApplyFilters(tables.columns, spare, rows);
    for (int64_t lane = 0; lane < std::min(kLanes, features.rows() - first); ++lane) {
      float* out = features.Row(static_cast<int32_t>(first + lane)).data();
      for (int64_t col = 0; col < features.cols(); ++col) out[col] = rows.data[col * kLanes + lane];
    }
  }
}

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace doppio::feat {

HWY_EXPORT(ComputeFramesInLanes);

void ComputeFrames(const FeatureTables& tables, std::span<const float> samples, RandomStream dither, Matrix& features) {
  HWY_DYNAMIC_DISPATCH(ComputeFramesInLanes)(tables, samples, dither, features);
}

}  // namespace doppio::feat
#endif
