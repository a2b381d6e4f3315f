#include "cudamatrix/attention.h"

#include <cmath>

#include "cudamatrix/kernels/launchers.h"

namespace doppio::DOPPIO_BACKEND {
namespace {

DOPPIO_DEVICE float InnerProduct(Lanes lanes, const float* a, const float* b, int32_t size) {
  return lanes.Sum(size, [=](int32_t i) { return a[i] * b[i]; });
}

DOPPIO_DEVICE void AddMultiple(Lanes lanes, float scale, const float* x, int32_t size, float* y) {
  lanes.ForEach(size, [=](int32_t i) { y[i] += scale * x[i]; });
}

DOPPIO_DEVICE void Softmax(Lanes lanes, int32_t size, float* w) {
  const float largest = lanes.Max(size, [=](int32_t j) { return w[j]; });
  lanes.ForEach(size, [=](int32_t j) { w[j] = std::exp(w[j] - largest); });
  const float total = lanes.Sum(size, [=](int32_t j) { return w[j]; });
  lanes.ForEach(size, [=](int32_t j) { w[j] /= total; });
}

}  // namespace

void Attend(AttentionLayout layout, ConstCuSubMatrix in, CuSubMatrix weights, CuSubMatrix out) {
  MapRowsInLanes(out.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, Lanes lanes) {
    const int32_t* frames = &layout.inputs[f * layout.positions];
    for (int32_t head = 0; head < layout.heads; ++head) {
      const int32_t col = head * layout.head_input_dim();
      const float* own = &in(frames[layout.own_position], n, col);
      float* w = &weights(f, n, head * layout.positions);
      float* y = &out(f, n, head * layout.head_output_dim());
      for (int32_t j = 0; j < layout.positions; ++j) {
        const float match =
            frames[j] < 0 ? 0 : InnerProduct(lanes, own + layout.query_col(), &in(frames[j], n, col), layout.key_dim);
        lanes.Once([=] { w[j] = own[layout.bias_col() + j] + layout.key_scale * match; });
      }
      Softmax(lanes, layout.positions, w);
      lanes.ForEach(layout.value_dim, [=](int32_t i) { y[i] = 0; });
      for (int32_t j = 0; j < layout.positions; ++j) {
        if (frames[j] >= 0) AddMultiple(lanes, w[j], &in(frames[j], n, col + layout.key_dim), layout.value_dim, y);
      }
      if (layout.output_weights) lanes.Copy(w, layout.positions, y + layout.value_dim);
    }
  });
}

void AttendBackprop(AttentionLayout layout, ConstCuSubMatrix in, ConstCuSubMatrix weights, ConstCuSubMatrix out_deriv,
                    CuSubMatrix score_derivs, CuSubMatrix in_deriv) {
  MapRowsInLanes(out_deriv.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, Lanes lanes) {
    for (int32_t head = 0; head < layout.heads; ++head) {
      const int32_t value_col = head * layout.head_input_dim() + layout.key_dim;
      const float* w = &weights(f, n, head * layout.positions);
      const float* g = &out_deriv(f, n, head * layout.head_output_dim());
      float* d = &score_derivs(f, n, head * layout.positions);
      for (int32_t j = 0; j < layout.positions; ++j) {
        const int32_t frame = layout.inputs[f * layout.positions + j];
        const float by_value = frame < 0 ? 0 : InnerProduct(lanes, g, &in(frame, n, value_col), layout.value_dim);
        lanes.Once([=] { d[j] = by_value + (layout.output_weights ? g[layout.value_dim + j] : 0); });
      }
      const float mean = InnerProduct(lanes, w, d, layout.positions);
      lanes.ForEach(layout.positions, [=](int32_t j) { d[j] = w[j] * (d[j] - mean); });
    }
  });

  // Each input row gathers from the outputs that saw it, so that no two rows write to one place.
  MapRowsInLanes(in_deriv.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, Lanes lanes) {
    lanes.ForEach(in_deriv.cols(), [=](int32_t c) { in_deriv(f, n, c) = 0; });
    for (int32_t i = 0; i < layout.heads * layout.positions; ++i) {
      const int32_t head = i / layout.positions;
      const int32_t j = i % layout.positions;
      const int32_t reader = layout.outputs[f * layout.positions + j];
      if (reader < 0) continue;
      const int32_t col = head * layout.head_input_dim();
      const int32_t* frames = &layout.inputs[reader * layout.positions];
      const float* d = &score_derivs(reader, n, head * layout.positions);
      const float* query = &in(frames[layout.own_position], n, col + layout.query_col());
      const float* g = &out_deriv(reader, n, head * layout.head_output_dim());
      float* dx = &in_deriv(f, n, col);
      AddMultiple(lanes, layout.key_scale * d[j], query, layout.key_dim, dx);
      AddMultiple(lanes, weights(reader, n, i), g, layout.value_dim, dx + layout.key_dim);
      if (j != layout.own_position) continue;
      lanes.Copy(d, layout.positions, dx + layout.bias_col());
      for (int32_t k = 0; k < layout.positions; ++k) {
        if (frames[k] < 0) continue;
        AddMultiple(lanes, layout.key_scale * d[k], &in(frames[k], n, col), layout.key_dim, dx + layout.query_col());
      }
    }
  });
}

void AddEntropies(int32_t positions, ConstCuSubMatrix weights, RowMask mask, CuSums sums) {
  const Shape heads{weights.frames(), weights.sequences(), weights.cols() / positions};
  ReduceColumns(heads, mask, sums, [=] DOPPIO_DEVICE(int32_t f, int32_t n, int32_t head) {
    float entropy = 0;
    for (int32_t j = 0; j < positions; ++j) {
      const float w = weights(f, n, head * positions + j);
      if (w > 0) entropy -= w * std::log(w);
    }
    return entropy;
  });
}

}  // namespace doppio::DOPPIO_BACKEND
