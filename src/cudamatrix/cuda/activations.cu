#include "cudamatrix/activations.h"

#include <cmath>

#include "cudamatrix/cuda/launchers.h"
#include "cudamatrix/cuda/scalars.h"

namespace doppio::DOPPIO_BACKEND {

void Activate(Activation activation, ConstCuSubMatrix in, CuSubMatrix out) {
  if (activation != Activation::kSoftmax && activation != Activation::kLogSoftmax) {
    return Map(in.shape(), [=] __device__(int32_t f, int32_t n, int32_t c) {
      const float x = in(f, n, c);
      out(f, n, c) = activation == Activation::kRectifier ? AtLeast(x, 0)
                     : activation == Activation::kSigmoid ? Logistic(x)
                                                          : std::tanh(x);
    });
  }
  MapRowsInLanes(in.shape(), [=] __device__(int32_t f, int32_t n, Lanes lanes) {
    const float* x = in.Row(f, n);
    const float largest = lanes.Max(in.cols(), [=](int32_t c) { return x[c]; });
    const float log_sum = std::log(lanes.Sum(in.cols(), [=](int32_t c) { return std::exp(x[c] - largest); }));
    lanes.ForEach(in.cols(), [=](int32_t c) {
      const float log_softmax = x[c] - largest - log_sum;
      out(f, n, c) = activation == Activation::kSoftmax ? AtLeast(std::exp(log_softmax), 1e-20F) : log_softmax;
    });
  });
}

void ActivationBackprop(Activation activation, ConstCuSubMatrix out, ConstCuSubMatrix out_deriv,
                        ConstCuSubVector repair, CuSubMatrix in_deriv) {
  if (activation != Activation::kSoftmax && activation != Activation::kLogSoftmax) {
    return Map(out.shape(), [=] __device__(int32_t f, int32_t n, int32_t c) {
      const float y = out(f, n, c);
      const float g = out_deriv(f, n, c);
      const float r = repair.empty() ? 0 : repair[c];
      in_deriv(f, n, c) = activation == Activation::kRectifier ? (y > 0 ? g : 0) + r
                          : activation == Activation::kSigmoid ? y * (1 - y) * g + r * (1 - 2 * y)
                                                               : (1 - y * y) * g - r * y;
    });
  }
  const bool logs = activation == Activation::kLogSoftmax;
  MapRowsInLanes(out.shape(), [=] __device__(int32_t f, int32_t n, Lanes lanes) {
    const float* y = out.Row(f, n);
    const float* g = out_deriv.Row(f, n);
    const float sum = lanes.Sum(out.cols(), [=](int32_t c) { return logs ? g[c] : y[c] * g[c]; });
    lanes.ForEach(out.cols(),
                  [=](int32_t c) { in_deriv(f, n, c) = logs ? g[c] - std::exp(y[c]) * sum : y[c] * (g[c] - sum); });
  });
}

}  // namespace doppio::DOPPIO_BACKEND
