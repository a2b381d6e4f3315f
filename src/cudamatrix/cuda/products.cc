#include "cudamatrix/cuda/products.h"

#include <vector>

#include "cudamatrix/cuda/blas.h"
#include "cudamatrix/cuda/convolution.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/per-element.h"

namespace doppio::cuda::products {
namespace {

// One product for each piece of the input.
void OnGemms(const SplicedProduct& p) {
  const Precision precision = ActivePrecision();
  int32_t col = 0;
  for (const ConstCuSubMatrix& x : p.x) {
    const ConstCuSubMatrix w = p.w.Cols(col, x.cols());
    if (p.direction == Direction::kForward) {
      MultiplyRows(precision, 1, x, w, Transpose::kYes, col == 0 ? p.beta : 1, Writable(p.y));
    } else if (p.direction == Direction::kBackwardData) {
      MultiplyRows(precision, 1, p.y, w, Transpose::kNo, col == 0 ? p.beta : 1, Writable(x));
    } else {
      MultiplyTransposed(precision, 1, p.y, x, Transpose::kNo, 1, Writable(w));
    }
    col += x.cols();
  }
}

void Run(const SplicedProduct& product) {
  RunSpliced(product, [](const SplicedProduct& each) { OnGemms(each); });
}

}  // namespace

void Product(float alpha, ConstCuSubMatrix a, Transpose op_a, ConstCuSubMatrix b, Transpose op_b, float beta,
             CuSubMatrix c) {
  (op_a == Transpose::kYes ? MultiplyTransposed : MultiplyRows)(Precision::kFp32, alpha, a, b, op_b, beta, c);
}

void AffineForward(Spliced in, ConstCuSubMatrix weights, ConstCuSubVector bias, CuSubMatrix out) {
  if (!bias.empty()) Copy(Repeated(bias, out.shape()), out);
  if (in.empty() && bias.empty()) Fill(0, out);
  Run({Direction::kForward, in, weights, out, bias.empty() ? 0.0F : 1.0F});
}

void AffineForwardThen(Spliced in, ConstCuSubMatrix weights, ConstCuSubVector bias, CuSubMatrix out,
                       const Epilogue& then) {
  doppio::AffineForward(in, weights, bias, out);
  if (!then.moments.sum.empty()) ComputeMoments(then.block, then.moments);
  if (!then.out.empty()) ApplyNorm(then.block, then.transform, then.bypass_scale, then.bypass, then.out);
}

void AffineBackward(ConstCuSubMatrix out_deriv, ConstCuSubMatrix weights, bool add, CuSubMatrix in_deriv) {
  MultiplyRows(ActivePrecision(), 1, out_deriv, weights, Transpose::kNo, add ? 1 : 0, in_deriv);
}

void SplicedBackward(ConstCuSubMatrix out_deriv, ConstCuSubMatrix weights, bool add,
                     std::span<const CuSubMatrix> in_derivs) {
  const std::vector<ConstCuSubMatrix> pieces(in_derivs.begin(), in_derivs.end());
  Run({Direction::kBackwardData, pieces, weights, out_deriv, add ? 1.0F : 0.0F});
}

void AddAffineGradient(ConstCuSubMatrix out_deriv, Spliced in, CuSubMatrix gradient, CuSums deriv_sums) {
  Run({Direction::kBackwardFilter, in, gradient, out_deriv, 1});
  if (!deriv_sums.empty()) AddColumnSums(out_deriv, {}, deriv_sums);
}

void ProjectRows(Spliced in, RowMask mask, ConstCuSubMatrix basis, ConstCuSubVector bias, CuSubMatrix out,
                 CuSums squares) {
  doppio::AffineForward(in, basis, bias, out);
  ZeroPadding(mask, out);
  AddColumnSquares(out, {}, squares.first(out.cols()));
  for (const ConstCuSubMatrix& piece : in) AddDot(piece, piece, mask, squares.subspan(out.cols(), 1));
}

}  // namespace doppio::cuda::products
