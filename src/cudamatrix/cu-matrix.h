#pragma once

#include "cudamatrix/memory.h"
#include "cudamatrix/views.h"
#include "io/matrix.h"

namespace doppio {

// A matrix that owns its device memory. Rows have no padding.
class CuMatrix {
 public:
  CuMatrix() = default;
  explicit CuMatrix(Shape shape) : shape_(shape), values_(shape.size()) {}
  CuMatrix(int32_t rows, int32_t cols) : CuMatrix(Shape{1, rows, cols}) {}

  // The host matrix has time-major rows of this many sequences; by default it is one frame.
  explicit CuMatrix(const Matrix& host, int32_t sequences = 0);

  Shape shape() const { return shape_; }
  CuSubMatrix View() { return {values_.View().data(), shape_}; }
  ConstCuSubMatrix View() const { return {values_.View().data(), shape_}; }

  // Takes a new shape, with undefined contents. It allocates only to grow.
  CuSubMatrix Resize(Shape shape);

 private:
  Shape shape_;
  CuVector values_;
};

// Host rows are in the view's row order.
void Upload(const Matrix& host, CuSubMatrix device);
Matrix Download(ConstCuSubMatrix device);

// For host memory that is laid out in any way, such as sequence after sequence.
void Upload(MatrixView<const float> host, CuSubMatrix device);
void Download(ConstCuSubMatrix device, MatrixView<float> host);

}  // namespace doppio
