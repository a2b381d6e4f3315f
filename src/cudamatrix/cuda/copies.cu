// The kernels that only move or scale memory. Where every row allows it, a thread's element is four floats.

#include <cstdint>

#include "cudamatrix/cuda/launchers.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/reverse.h"

namespace doppio::DOPPIO_BACKEND {
namespace {

bool HasQuads(ConstCuSubMatrix view) {
  return reinterpret_cast<uintptr_t>(view.data()) % sizeof(float4) == 0 && view.cols() % 4 == 0 &&
         view.row_stride() % 4 == 0 && view.frame_stride() % 4 == 0;
}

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

void AxpbyRows(float a, ConstCuSubMatrix x, float b, CuSubMatrix y) {
  Map(y.shape(), [=] __device__(int32_t f, int32_t n, int32_t c) {
    y(f, n, c) = b == 0 ? a * x(f, n, c) : a * x(f, n, c) + b * y(f, n, c);
  });
}

}  // namespace

void Copy(ConstCuSubMatrix in, CuSubMatrix out) {
  if (in.data() != out.data()) GatherRows(in, out, [] __device__(int32_t f, int32_t) { return f; });
}

void CopyScaled(float scale, ConstCuSubMatrix in, CuSubMatrix out) {
  scale == 1 ? doppio::Copy(in, out) : AxpbyRows(scale, in, 0, out);
}

void AddScaled(float scale, ConstCuSubMatrix in, CuSubMatrix out) {
  if (out.frame_stride() != 0 || out.frames() <= 1) return AxpbyRows(scale, in, 1, out);
  Map(
      {1, out.sequences(), out.cols()},
      [=] __device__(int32_t, int32_t n, int32_t c) {
        float sum = 0;
        for (int32_t f = 0; f < out.frames(); ++f) sum += in(f, n, c);
        out(0, n, c) += scale * sum;
      },
      1);
}

void Axpby(float a, ConstCuSubVector x, float b, CuSubVector y) { AxpbyRows(a, AsRow(x), b, AsRow(y)); }

void AddDot(ConstCuSubMatrix a, ConstCuSubMatrix b, RowMask mask, CuSums total) {
  ReduceElements(a.shape(), mask, total,
                 [=] __device__(int32_t f, int32_t n, int32_t c) { return a(f, n, c) * b(f, n, c); });
}

void AddAndScale(float a, CuSubVector x, float b, CuSubVector y) {
  Map(AsRow(y).shape(), [=] __device__(int32_t, int32_t, int32_t i) {
    y[i] += a * x[i];
    x[i] = b == 0 ? 0 : b * x[i];
  });
}

void AddAndMeasure(float a, ConstCuSubVector x, CuSubVector y, CuSums total) {
  if (a != 0) doppio::Axpby(a, x, 1, y);
  doppio::AddDot(y, y, total);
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
