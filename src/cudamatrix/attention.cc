#include "cudamatrix/attention.h"

#include <cmath>

#include "cudamatrix/launchers.h"

namespace doppio {
namespace {

constexpr int32_t kNoFrame = AttentionLayout::kNoFrame;

// Eight running sums, so that a CPU's compiler may keep them in one vector.
constexpr float InnerProduct(const float* a, const float* b, int32_t size) {
  constexpr int32_t kWays = 8;
  float sums[kWays] = {};
  int32_t i = 0;
  for (; i + kWays <= size; i += kWays) {
    for (int32_t k = 0; k < kWays; ++k) sums[k] += a[i + k] * b[i + k];
  }
  float total = 0;
  for (; i < size; ++i) total += a[i] * b[i];
  for (const float sum : sums) total += sum;
  return total;
}

constexpr void AddMultiple(float scale, const float* x, int32_t size, float* y) {
  for (int32_t i = 0; i < size; ++i) y[i] += scale * x[i];
}

// Calls kernel(frame, sequence, head).
template <typename Kernel>
void MapHeads(const AttentionLayout& layout, Shape shape, Kernel kernel) {
  const int32_t heads = layout.heads;
  MapItems(shape.rows() * heads, int64_t{layout.positions} * layout.query_col(), [=](int64_t i) {
    const int64_t row = i / heads;
    kernel(static_cast<int32_t>(row / shape.sequences), static_cast<int32_t>(row % shape.sequences),
           static_cast<int32_t>(i % heads));
  });
}

}  // namespace

void Attend(const AttentionLayout& layout, ConstCuSubMatrix in, CuSubMatrix weights, CuSubMatrix out) {
  MapHeads(layout, out.shape(), [=](int32_t f, int32_t n, int32_t head) {
    const int32_t* frames = &layout.inputs[f * layout.positions];
    const int32_t col = head * layout.head_input_dim();
    const float* own = &in(frames[layout.own_position], n, col);
    float* w = &weights(f, n, head * layout.positions);
    float* y = &out(f, n, head * layout.head_output_dim());
    float largest = -INFINITY;
    for (int32_t j = 0; j < layout.positions; ++j) {
      w[j] = own[layout.bias_col() + j];
      if (frames[j] != kNoFrame) {
        w[j] += layout.key_scale * InnerProduct(own + layout.query_col(), &in(frames[j], n, col), layout.key_dim);
      }
      largest = w[j] > largest ? w[j] : largest;
    }
    float total = 0;
    for (int32_t j = 0; j < layout.positions; ++j) total += w[j] = std::exp(w[j] - largest);
    for (int32_t i = 0; i < layout.value_dim; ++i) y[i] = 0;
    for (int32_t j = 0; j < layout.positions; ++j) {
      w[j] /= total;
      if (layout.output_weights) y[layout.value_dim + j] = w[j];
      if (frames[j] != kNoFrame) AddMultiple(w[j], &in(frames[j], n, col + layout.key_dim), layout.value_dim, y);
    }
  });
}

void AttendBackprop(const AttentionLayout& layout, ConstCuSubMatrix in, ConstCuSubMatrix weights,
                    ConstCuSubMatrix out_deriv, CuSubMatrix score_derivs, CuSubMatrix in_deriv) {
  MapHeads(layout, out_deriv.shape(), [=](int32_t f, int32_t n, int32_t head) {
    const int32_t value_col = head * layout.head_input_dim() + layout.key_dim;
    const float* w = &weights(f, n, head * layout.positions);
    const float* g = &out_deriv(f, n, head * layout.head_output_dim());
    float* d = &score_derivs(f, n, head * layout.positions);
    float mean = 0;
    for (int32_t j = 0; j < layout.positions; ++j) {
      const int32_t frame = layout.inputs[f * layout.positions + j];
      d[j] = layout.output_weights ? g[layout.value_dim + j] : 0;
      if (frame != kNoFrame) d[j] += InnerProduct(g, &in(frame, n, value_col), layout.value_dim);
      mean += w[j] * d[j];
    }
    for (int32_t j = 0; j < layout.positions; ++j) d[j] = w[j] * (d[j] - mean);
  });

  // Each input row gathers from the outputs that saw it, so that no two calls write to one place.
  MapHeads(layout, in_deriv.shape(), [=](int32_t f, int32_t n, int32_t head) {
    const int32_t col = head * layout.head_input_dim();
    float* dx = &in_deriv(f, n, col);
    for (int32_t i = 0; i < layout.head_input_dim(); ++i) dx[i] = 0;
    for (int32_t j = 0; j < layout.positions; ++j) {
      const int32_t reader = layout.outputs[f * layout.positions + j];
      if (reader == kNoFrame) continue;
      const int32_t* frames = &layout.inputs[reader * layout.positions];
      const float* d = &score_derivs(reader, n, head * layout.positions);
      AddMultiple(layout.key_scale * d[j], &in(frames[layout.own_position], n, col + layout.query_col()),
                  layout.key_dim, dx);
      AddMultiple(weights(reader, n, head * layout.positions + j),
                  &out_deriv(reader, n, head * layout.head_output_dim()), layout.value_dim, dx + layout.key_dim);
      for (int32_t k = 0; j == layout.own_position && k < layout.positions; ++k) {
        dx[layout.bias_col() + k] = d[k];
        if (frames[k] == kNoFrame) continue;
        AddMultiple(layout.key_scale * d[k], &in(frames[k], n, col), layout.key_dim, dx + layout.query_col());
      }
    }
  });
}

void AddEntropies(int32_t positions, ConstCuSubMatrix weights, RowMask mask, CuSums sums) {
  const Shape heads{weights.frames(), weights.sequences(), weights.cols() / positions};
  ReduceColumns(heads, mask, sums, [=](int32_t f, int32_t n, int32_t head) {
    float entropy = 0;
    for (int32_t j = 0; j < positions; ++j) {
      const float w = weights(f, n, head * positions + j);
      if (w > 0) entropy -= w * std::log(w);
    }
    return entropy;
  });
}

}  // namespace doppio
