#include "cudamatrix/column-groups.h"

#include <cmath>

#include "cudamatrix/kernels/launchers.h"

namespace doppio::DOPPIO_BACKEND {

void ReduceGroups(Reduction reduction, float scale, IndexLists members, ConstCuSubMatrix in, CuSubMatrix out) {
  Map(out.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, int32_t c) {
    float result = reduction == Reduction::kMax ? in(f, n, members.items[members.starts[c]]) : 0;
    for (int32_t i = members.starts[c]; i < members.starts[c + 1]; ++i) {
      const float x = in(f, n, members.items[i]);
      if (reduction == Reduction::kMax) {
        result = x > result || std::isnan(x) ? x : result;
      } else {
        result += reduction == Reduction::kNorm ? x * x : x;
      }
    }
    out(f, n, c) = scale * (reduction == Reduction::kNorm ? std::sqrt(result) : result);
  });
}

void ReduceGroupsBackprop(Reduction reduction, float scale, IndexLists groups, ConstCuSubMatrix in,
                          ConstCuSubMatrix out, ConstCuSubMatrix out_deriv, CuSubMatrix in_deriv) {
  Map(in_deriv.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, int32_t c) {
    float sum = 0;
    for (int32_t i = groups.starts[c]; i < groups.starts[c + 1]; ++i) {
      const int32_t group = groups.items[i];
      float slope = scale;
      if (reduction == Reduction::kMax) slope = in(f, n, c) == out(f, n, group) ? 1 : 0;
      if (reduction == Reduction::kNorm) slope = out(f, n, group) == 0 ? 0 : in(f, n, c) / out(f, n, group);
      sum += slope * out_deriv(f, n, group);
    }
    in_deriv(f, n, c) = sum;
  });
}

}  // namespace doppio::DOPPIO_BACKEND
