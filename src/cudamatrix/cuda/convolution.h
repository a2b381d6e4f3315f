// The choice between cuDNN and one GEMM per offset, for a product with a spliced input.
#pragma once

#include <vector>

#include "base/function-ref.h"
#include "cudamatrix/cuda/blas.h"
#include "cudamatrix/cuda/cudnn-calls.h"
#include "cudamatrix/device/gpu.h"
#include "cudamatrix/views.h"

namespace doppio::cuda {

// y = [x_0 x_1 ...] w^T, or a derivative of that. The direction says which of the three is the result.
struct SplicedProduct {
  Direction direction;
  Spliced x;
  ConstCuSubMatrix w;
  ConstCuSubMatrix y;
  float beta;          // Of the result, or of its first piece: 1, or 0 to overwrite.
  Ending ending = {};  // Only of a forward product, which overwrites.
};

// Runs the product on cuDNN, or else calls on_gemms, which may first be timed on a product with another result.
void RunSpliced(const SplicedProduct& product, FunctionRef<void(const SplicedProduct&)> on_gemms);

// The result of a product, for writing.
inline CuSubMatrix Writable(ConstCuSubMatrix view) {
  return {const_cast<float*>(view.data()), view.shape(), view.frame_stride(), view.row_stride(), view.type()};
}

std::vector<cudamatrix::LayerPath> PathsTaken();
void ForgetPaths();

}  // namespace doppio::cuda
