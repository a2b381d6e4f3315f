// The kernels that only move or scale memory. Where every row allows it, a thread's element is four floats.

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "cudamatrix/cuda/device-calls.h"
#include "cudamatrix/cuda/launchers.h"
#include "cudamatrix/cuda/strips.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/reverse.h"
#include "cudamatrix/subspace.h"

namespace doppio::DOPPIO_BACKEND {
namespace {

template <typename Element, typename Source>
struct RowGather {
  ConstCuSubMatrix in;
  CuSubMatrix out;
  Source source;

  __device__ void operator()(int32_t f, int32_t n, int32_t i) const {
    const int32_t frame = source(f, n);
    Element value{};
    if (frame >= 0) value = reinterpret_cast<const Element*>(in.Row(frame, n))[i];
    reinterpret_cast<Element*>(out.Row(f, n))[i] = value;
  }
};

// out(f, n) = in(source(f, n), n), or zeros where that is negative. One thread per element.
template <typename Source>
void GatherRows(ConstCuSubMatrix in, CuSubMatrix out, Source source) {
  if (HasQuads(in) && HasQuads(out)) {
    Map({out.frames(), out.sequences(), out.cols() / 4}, RowGather<float4, Source>{in, out, source}, 1);
  } else {
    Map(out.shape(), RowGather<float, Source>{in, out, source}, 1);
  }
}

// From its first element to its last, whichever way its frames run.
std::span<const std::byte> BytesOf(ConstCuSubMatrix view) {
  if (view.empty()) return {};
  const int64_t across = (view.frames() - 1) * view.frame_stride();
  const int64_t floats = std::abs(across) + (view.sequences() - 1) * view.row_stride() +
                         (view.is_bf16() ? CeilDiv(view.cols(), 2) : view.cols());
  return std::as_bytes(std::span(view.data() + std::min<int64_t>(across, 0), floats));
}

// y = a * x + b * y, where an empty x stands for ones. Fills and copies are this one kernel, so they can share a
// launch.
struct Combination {
  float a;
  float b;
  ConstCuSubMatrix x;
  CuSubMatrix y;
  bool quads;

  template <size_t kWidth>
  __device__ void Combine(int32_t f, int32_t n, int32_t i) const {
    Strip<kWidth> sum = x.data() == nullptr ? Strip<kWidth>{} : LoadStrip<kWidth>(x, f, n, i);
    const Strip<kWidth> old = b == 0 ? Strip<kWidth>{} : LoadStrip<kWidth>(y, f, n, i);
    for (size_t k = 0; k < kWidth; ++k) {
      sum[k] = x.data() == nullptr ? a : a * sum[k];
      if (b != 0) sum[k] += b * old[k];
    }
    StoreStrip(sum, y, f, n, i);
  }

  __device__ void operator()(int32_t f, int32_t n, int32_t i) const {
    quads ? Combine<4>(f, n, i) : Combine<1>(f, n, i);
  }
};

void AxpbyRows(float a, ConstCuSubMatrix x, float b, CuSubMatrix y) {
  const bool quads = HasQuads(x) && HasQuads(y);
  Map({y.frames(), y.sequences(), y.cols() / (quads ? 4 : 1)}, Combination{a, b, x, y, quads}, quads ? 1 : 4,
      {BytesOf(x), BytesOf(y)});
}

}  // namespace

void Fill(float value, CuSubMatrix out) { AxpbyRows(value, {}, 0, out); }

void Copy(ConstCuSubMatrix in, CuSubMatrix out) {
  if (in.data() != out.data()) AxpbyRows(1, in, 0, out);
}

void CopyScaled(float scale, ConstCuSubMatrix in, CuSubMatrix out) {
  if (scale != 1 || in.data() != out.data()) AxpbyRows(scale, in, 0, out);
}

void AddScaled(float scale, ConstCuSubMatrix in, CuSubMatrix out) {
  if (out.frame_stride() != 0 || out.frames() <= 1) return AxpbyRows(scale, in, 1, out);
  Map(
      {1, out.sequences(), out.cols()},
      [=] __device__(int32_t, int32_t n, int32_t c) {
        float sum = 0;
        for (int32_t f = 0; f < out.frames(); ++f) sum += Load(in, f, n, c);
        Store(Load(out, 0, n, c) + scale * sum, out, 0, n, c);
      },
      1);
}

// No job of this kernel writes the factor.
void AddScaledBy(Factor factor, ConstCuSubMatrix in, CuSubMatrix out) {
  const auto add = [=] __device__(int32_t f, int32_t n, int32_t c) { out(f, n, c) += factor.Value() * in(f, n, c); };
  Map(out.shape(), add, 4, {BytesOf(in), BytesOf(out)});
}

void Axpby(float a, ConstCuSubVector x, float b, CuSubVector y) { AxpbyRows(a, AsRow(x), b, AsRow(y)); }

void AddDot(ConstCuSubMatrix a, ConstCuSubMatrix b, RowMask mask, CuSums total) {
  const bool quads = HasQuads(a) && HasQuads(b);
  ReduceElements(quads ? InStrips<4>(a.shape()) : a.shape(), mask, total,
                 [=] __device__(int32_t f, int32_t n, int32_t i) {
                   if (!quads) return Load(a, f, n, i) * Load(b, f, n, i);
                   const Strip<4> x = LoadStrip<4>(a, f, n, i);
                   const Strip<4> y = LoadStrip<4>(b, f, n, i);
                   return x[0] * y[0] + x[1] * y[1] + x[2] * y[2] + x[3] * y[3];
                 });
}

void AddAndScale(float a, CuSubVector x, float b, CuSubVector y) {
  Map(AsRow(y).shape(), [=] __device__(int32_t, int32_t, int32_t i) {
    y[i] += a * x[i];
    x[i] = b == 0 ? 0 : b * x[i];
  });
}

void AddAndMeasure(float a, ConstCuSubVector x, CuSubVector y, CuSums total) {
  ReduceItems(std::ssize(y), 1, total, [=] __device__(int64_t i) {
    if (a != 0) y[i] += a * x[i];
    return y[i] * y[i];
  });
}

void AddDot(ConstCuSubVector a, ConstCuSubVector b, CuSums total) { doppio::AddDot(AsRow(a), AsRow(b), {}, total); }

void ReverseSequences(Partners partners, std::span<const int32_t> frames, ConstCuSubMatrix in, CuSubMatrix out) {
  GatherRows(in, out, [=] __device__(int32_t f, int32_t n) { return partners(frames[f], n, 0); });
}

void ReverseSequencesBackprop(Partners partners, std::span<const int32_t> places, ConstCuSubMatrix out_deriv,
                              CuSubMatrix in_deriv) {
  GatherRows(out_deriv, in_deriv, [=] __device__(int32_t f, int32_t n) { return places[partners(f, n, 0)]; });
}

}  // namespace doppio::DOPPIO_BACKEND

namespace doppio::cuda {

void MoveBytes(const void* from, void* to, size_t size) {
  const uintptr_t bits = reinterpret_cast<uintptr_t>(from) | reinterpret_cast<uintptr_t>(to) | size;
  const size_t unit = bits % sizeof(uint4) == 0 ? sizeof(uint4) : bits % sizeof(uint32_t) == 0 ? sizeof(uint32_t) : 1;
  const auto move = [=] __device__(int32_t, int32_t, int32_t i) {
    if (unit == sizeof(uint4)) {
      static_cast<uint4*>(to)[i] = static_cast<const uint4*>(from)[i];
    } else if (unit == sizeof(uint32_t)) {
      static_cast<uint32_t*>(to)[i] = static_cast<const uint32_t*>(from)[i];
    } else {
      static_cast<uint8_t*>(to)[i] = static_cast<const uint8_t*>(from)[i];
    }
  };
  Map({1, 1, static_cast<int32_t>(size / unit)}, move, 1,
      {{static_cast<const std::byte*>(from), size}, {static_cast<const std::byte*>(to), size}});
}

void AddSumsOfRows(ConstCuSubMatrix in, CuSums sums) {
  ReduceColumns(in.shape(), {}, sums, [=] __device__(int32_t f, int32_t n, int32_t c) { return Load(in, f, n, c); });
}

}  // namespace doppio::cuda
