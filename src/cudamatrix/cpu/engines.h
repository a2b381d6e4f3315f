// The ways in which the CPU computes a layer's products. cpu/products.cc chooses among them.
#pragma once

#include "base/function-ref.h"
#include "cudamatrix/cpu/matmul.h"
#include "cudamatrix/cpu/rows.h"
#include "cudamatrix/cpu/taps.h"
#include "cudamatrix/products.h"

namespace doppio::cpu {

// out = X * op(weights) + bias; or += if `add`, which excludes a bias.
struct ProductJob {
  Spliced in;
  ConstCuSubMatrix weights;
  Transpose op = Transpose::kNo;
  ConstCuSubVector bias;
  bool add = false;
  CuSubMatrix out;

  int32_t depth() const { return op == Transpose::kYes ? weights.cols() : weights.sequences(); }
};

// The same for a layer with taps. With op = kYes, `in` has all the frames that the taps read. With kNo it is the
// derivative of the layer's output, and `out` has all those frames.
struct ConvolutionJob {
  ConstCuSubMatrix in;
  Taps taps;
  ConstCuSubMatrix weights;
  Transpose op = Transpose::kNo;
  ConstCuSubVector bias;
  int64_t rows_set = 0;  // The later rows of `out` are added to.
  CuSubMatrix out;
};

// gradient += out_deriv^T * X
struct GradientJob {
  ConstCuSubMatrix out_deriv;
  Spliced in;
  CuSubMatrix gradient;
};

// Called on every row once, as soon as it is done and so still in the cache, with the number of its share (shares.h).
using RowsDone = FunctionRef<void(int, RowRange)>;

// How many rows of a product with this many multiplications per row it takes to pay for waking a thread.
constexpr int64_t ProductGrain(int64_t cost) { return GrainFor(cost / 16); }

// Our own register tiles. A layer's products are thin, and a BLAS spends up to half of their time repacking the
// activations. These read them where they lie, through any view and over all time offsets at once.
bool HaveTiles();  // False on processors without wide vectors.
void TiledProduct(const ProductJob& job, RowsDone done);
void TiledConvolution(const ConvolutionJob& job, RowsDone done);
void TiledGradient(const GradientJob& job, Taps taps, RowsDone done);

// A library's sgemm.
void LibraryProduct(const ProductJob& job, RowsDone done);
void LibraryGradient(const GradientJob& job, RowsDone done);

// Operands rounded to bf16, with sums in fp32. Only these take matrices that are stored in bf16.
void Bf16Product(const ProductJob& job, Matmul::Operands operands, RowsDone done);
void Bf16Gradient(const GradientJob& job, Matmul::Operands operands, RowsDone done);

// Operands quantized to 8 bits, for a forward product. The two engines give the same bits.
enum class Int8Engine { kTiles, kLibrary };
void Int8Product(const ProductJob& job, Int8Engine engine, RowsDone done);

}  // namespace doppio::cpu
