#pragma once

#include "cudamatrix/views.h"

namespace doppio::cudamatrix {

// The same memory as floats, which will do for writing zeros.
template <typename T>
constexpr MatrixView<T> AsFloats(MatrixView<T> view) {
  const int32_t cols = view.is_bf16() ? view.cols() / 2 : view.cols();
  return {view.data(), {view.frames(), view.sequences(), cols}, view.frame_stride(), view.row_stride()};
}

}  // namespace doppio::cudamatrix
