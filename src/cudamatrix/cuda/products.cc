#include "cudamatrix/cuda/products.h"

#include <vector>

#include "cudamatrix/cuda/blas.h"
#include "cudamatrix/cuda/convolution.h"
#include "cudamatrix/cuda/device-calls.h"
#include "cudamatrix/device/kernel-list.h"
#include "cudamatrix/device/strands.h"

namespace doppio::cuda::products {
namespace {

// A product is made in bf16 if any of its rows are stored so, and its other operands can be.
ElementType TypeOf(const SplicedProduct& p) {
  bool any = p.y.is_bf16();
  bool in_pairs = p.y.cols() % 2 == 0;
  for (const ConstCuSubMatrix& x : p.x) {
    any |= x.is_bf16();
    in_pairs &= x.cols() % 2 == 0;
  }
  return any && in_pairs ? ElementType::kBf16 : ElementType::kFp32;
}

// One product for each piece of the input.
void OnGemms(const SplicedProduct& p) {
  const Precision precision = ActivePrecision();
  const ElementType type = TypeOf(p);
  const ConstCuSubMatrix weights =
      p.direction == Direction::kBackwardFilter ? p.w : InType(p.w, type, Scratch::kWeights);
  const ConstCuSubMatrix y = p.direction == Direction::kForward ? p.y : InType(p.y, type, Scratch::kRows);
  int32_t col = 0;
  for (const ConstCuSubMatrix& x : p.x) {
    const ConstCuSubMatrix w = weights.Cols(col, x.cols());
    if (p.direction == Direction::kForward) {
      MultiplyRows(precision, 1, x, w, Transpose::kYes, col == 0 ? p.beta : 1, Writable(y),
                   &x == &p.x.back() ? p.ending : Ending());
    } else if (p.direction == Direction::kBackwardData) {
      MultiplyRows(precision, 1, y, w, Transpose::kNo, col == 0 ? p.beta : 1, Writable(x));
    } else {
      MultiplyTransposed(precision, 1, y, x, Transpose::kNo, 1, Writable(w));
    }
    col += x.cols();
  }
}

void Run(const SplicedProduct& product) {
  RunSpliced(product, [](const SplicedProduct& each) { OnGemms(each); });
}

void Forward(Spliced in, ConstCuSubMatrix weights, Ending ending, CuSubMatrix out) {
  if (in.empty()) return MultiplyRows(Precision::kFp32, 1, {}, {}, Transpose::kNo, 0, out, ending);
  Run({Direction::kForward, in, weights, out, 0, ending});
}

}  // namespace

void Product(float alpha, ConstCuSubMatrix a, Transpose op_a, ConstCuSubMatrix b, Transpose op_b, float beta,
             CuSubMatrix c) {
  constexpr int64_t kMostSmallTerms = int64_t{1} << 30;
  const bool small = c.shape().size() * (op_a == Transpose::kYes ? a.rows() : a.cols()) <= kMostSmallTerms &&
                     a.frames() == 1 && b.frames() == 1 && c.frames() == 1;
  if (small && cudamatrix::CurrentStrand() >= 0) return SmallProduct(alpha, a, op_a, b, op_b, beta, c);
  op_a == Transpose::kYes ? MultiplyTransposed(Precision::kFp32, alpha, a, b, op_b, beta, c)
                          : MultiplyRows(Precision::kFp32, alpha, a, b, op_b, beta, c);
}

void AffineForward(Spliced in, ConstCuSubMatrix weights, ConstCuSubVector bias, CuSubMatrix out) {
  Forward(in, weights, {bias}, out);
}

void AffineForwardRectified(Spliced in, ConstCuSubMatrix weights, ConstCuSubVector bias, CuSubMatrix out) {
  Forward(in, weights, {bias, true}, out);
}

void AffineForwardThen(Spliced in, ConstCuSubMatrix weights, ConstCuSubVector bias, CuSubMatrix out,
                       const Epilogue& then) {
  doppio::AffineForward(in, weights, bias, out);
  if (!then.moments.sum.empty()) ComputeMoments(then.block, then.moments);
  if (!then.out.empty()) ApplyNorm(then.block, then.transform, then.bypass_scale, then.bypass, then.out);
}

void AffineBackward(ConstCuSubMatrix out_deriv, ConstCuSubMatrix weights, bool add, CuSubMatrix in_deriv) {
  products::SplicedBackward(out_deriv, weights, add, {&in_deriv, 1});
}

void SplicedBackward(ConstCuSubMatrix out_deriv, ConstCuSubMatrix weights, bool add,
                     std::span<const CuSubMatrix> in_derivs) {
  const std::vector<ConstCuSubMatrix> pieces(in_derivs.begin(), in_derivs.end());
  Run({Direction::kBackwardData, pieces, weights, out_deriv, add ? 1.0F : 0.0F});
}

void AddAffineGradient(ConstCuSubMatrix out_deriv, Spliced in, CuSubMatrix gradient, CuSums deriv_sums) {
  Run({Direction::kBackwardFilter, in, gradient, out_deriv, 1});
  if (!deriv_sums.empty()) AddSumsOfRows(out_deriv, deriv_sums);
}

void ProjectRows(Spliced in, RowMask mask, ConstCuSubMatrix basis, ConstCuSubVector bias, CuSubMatrix out,
                 CuSums squares) {
  doppio::AffineForward(in, basis, bias, out);
  ZeroPadding(mask, out);
  AddColumnSquares(out, {}, squares.first(out.cols()));
  for (const ConstCuSubMatrix& piece : in)
    CudaKernels().AddMatrixDot(piece, piece, mask, squares.subspan(out.cols(), 1));
}

}  // namespace doppio::cuda::products
