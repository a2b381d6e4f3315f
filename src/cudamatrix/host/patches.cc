#include "cudamatrix/patches.h"

#include <algorithm>
#include <vector>

#include "cudamatrix/products.h"

namespace doppio {
namespace {

// Valid until the thread's next call.
Spliced ViewsOf(const Patch& patch, Spliced in, ConstCuSubMatrix zeros) {
  thread_local std::vector<ConstCuSubMatrix> views;
  views.clear();
  for (const Patch::Run run : patch.runs) {
    if (run.first == Patch::kZeros) {
      views.push_back(zeros.Frames(0, in[0].frames(), 0).Cols(0, run.count));
      continue;
    }
    int32_t first = run.first;  // Counted from the start of the piece.
    for (const ConstCuSubMatrix& piece : in) {
      const int32_t begin = std::max(first, 0);
      const int32_t end = std::min(first + run.count, piece.cols());
      if (begin < end) views.push_back(piece.Cols(begin, end - begin));
      first -= piece.cols();
    }
  }
  return views;
}

}  // namespace

void Patch::Add(int32_t first, int32_t count) {
  const bool continues =
      !runs.empty() && first == (runs.back().first == kZeros ? kZeros : runs.back().first + runs.back().count);
  if (!continues) runs.push_back({first, 0});
  runs.back().count += count;
}

int32_t WidestZeros(Patches patches) {
  int32_t widest = 0;
  for (const Patch& patch : patches) {
    for (const Patch::Run run : patch.runs) {
      if (run.first == Patch::kZeros) widest = std::max(widest, run.count);
    }
  }
  return widest;
}

void PatchForward(Patches patches, Spliced in, ConstCuSubMatrix zeros, ConstCuSubMatrix weights, ConstCuSubVector bias,
                  CuSubMatrix out) {
  const int32_t width = out.cols() / static_cast<int32_t>(patches.size());
  int32_t col = 0;
  for (const Patch& patch : patches) {
    AffineForward(ViewsOf(patch, in, zeros), weights.Sequences(patch.first_row, width),
                  bias.subspan(patch.first_row, width), out.Cols(col, width));
    col += width;
  }
}

void AddPatchBackward(Patches patches, ConstCuSubMatrix out_deriv, ConstCuSubMatrix weights, int32_t first_col,
                      CuSubMatrix in_deriv) {
  const int32_t width = out_deriv.cols() / static_cast<int32_t>(patches.size());
  int32_t col = 0;
  for (const Patch& patch : patches) {
    int32_t weight_col = 0;
    for (const Patch::Run run : patch.runs) {
      const int32_t begin = std::max(run.first, first_col);
      const int32_t end = std::min(run.first + run.count, first_col + in_deriv.cols());
      if (run.first != Patch::kZeros && begin < end) {
        AffineBackward(out_deriv.Cols(col, width),
                       weights.Sequences(patch.first_row, width).Cols(weight_col + begin - run.first, end - begin),
                       true, in_deriv.Cols(begin - first_col, end - begin));
      }
      weight_col += run.count;
    }
    col += width;
  }
}

void AddPatchGradient(Patches patches, ConstCuSubMatrix out_deriv, Spliced in, ConstCuSubMatrix zeros,
                      CuSubMatrix gradient) {
  const int32_t width = out_deriv.cols() / static_cast<int32_t>(patches.size());
  int32_t col = 0;
  for (const Patch& patch : patches) {
    AddAffineGradient(out_deriv.Cols(col, width), ViewsOf(patch, in, zeros),
                      gradient.Sequences(patch.first_row, width));
    col += width;
  }
}

}  // namespace doppio
