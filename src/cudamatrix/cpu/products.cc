// Chooses the engine for a layer's products, and has it make the passes that go with them on the way.

#include "cudamatrix/products.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/threads.h"
#include "cudamatrix/activations.h"
#include "cudamatrix/cpu/engines.h"
#include "cudamatrix/cpu/row-passes.h"
#include "cudamatrix/cpu/shares.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/epilogue.h"
#include "cudamatrix/host/packed-weights.h"
#include "cudamatrix/precision.h"

namespace doppio::cpu {
namespace {

using cudamatrix::PackedWeights;

// With fewer rows, packing the weights would cost more than the product, unless they are kept packed.
constexpr int64_t kFewestRows = 12;
constexpr int64_t kFewestRowsIfKept = 3;

// Nothing if the product is to be in fp32.
std::optional<Matmul::Operands> Bf16Operands(int64_t rows, Spliced in, ConstCuSubMatrix other) {
  const Precision precision = ActivePrecision();
  const bool wanted = rows >= kFewestRows && (precision == Precision::kBf16 || precision == Precision::kBf16Emulated);
  if (!wanted && !other.is_bf16() && std::none_of(in.begin(), in.end(), std::mem_fn(&ConstCuSubMatrix::is_bf16)))
    return std::nullopt;
  return precision == Precision::kBf16 ? Matmul::Operands::kBf16 : Matmul::Operands::kWidenedBf16;
}

// Transformed weights are over twice the size, which takes many rows to make up for. Where the bits of a row must not
// depend on the number of sequences, one sequence has to do that alone.
std::optional<Taps> TapsWorthUsing(Spliced pieces, ConstCuSubMatrix other) {
  constexpr int64_t kFewestRowsForTaps = 96;
  const int64_t rows = PackedWeights::CurrentUse().rows_apart ? other.frames() : other.rows();
  if (rows < kFewestRowsForTaps || !HaveTiles() || Bf16Operands(rows, pieces, other)) return std::nullopt;
  return FindTaps(pieces, other.cols());
}

bool Quantizes(const ProductJob& job) {
  constexpr int32_t kFewestCols = 16;
  constexpr int32_t kMostDepth = 1 << 16;  // The sums stay within 32 bits.
  return ActivePrecision() == Precision::kInt8 && PackedWeights::CurrentUse().quantize &&
         PackedWeights::Keeps(job.weights) && job.op == Transpose::kYes && !job.add &&
         std::min(job.depth(), job.out.cols()) >= kFewestCols && job.depth() <= kMostDepth;
}

void Run(const ProductJob& job, RowsDone done) {
  if (job.out.empty()) return;
  if (Quantizes(job)) return Int8Product(job, HasOnlyAvx2() ? Int8Engine::kTiles : Int8Engine::kLibrary, done);
  const int64_t rows = PackedWeights::CurrentUse().rows_apart ? kFewestRows : job.out.rows();
  if (const auto operands = Bf16Operands(rows, job.in, job.out)) return Bf16Product(job, *operands, done);
  if (const std::optional<Taps> taps = TapsWorthUsing(job.in, job.out)) {
    const int64_t rows_set = job.add ? 0 : job.out.rows();
    return TiledConvolution({AllFrames(job.in[0], *taps), *taps, job.weights, job.op, job.bias, rows_set, job.out},
                            done);
  }
  const bool enough = rows >= (PackedWeights::Keeps(job.weights) ? kFewestRowsIfKept : kFewestRows);
  (enough && HaveTiles() ? TiledProduct : LibraryProduct)(job, done);
}

void Run(const GradientJob& job, RowsDone done) {
  if (job.out_deriv.empty()) return;
  const int64_t rows = job.out_deriv.rows();
  if (const auto operands = Bf16Operands(rows, job.in, job.out_deriv)) return Bf16Gradient(job, *operands, done);
  if (rows < kFewestRows || !HaveTiles()) return LibraryGradient(job, done);
  TiledGradient(job, TapsWorthUsing(job.in, job.out_deriv).value_or(Taps()), done);
}

template <typename Job>
void RunAndSum(const Job& job, std::span<const CuSums> sums, FunctionRef<void(RowRange, double*)> add_rows) {
  const ShareSums shares(NumThreads() == 1 ? 1 : Shares::kMostRounds * NumThreads(), sums, sums[0].size());
  Run(job, [&](int share, RowRange rows) { add_rows(rows, shares.Of(share)); });
  shares.AddUp();
}

void NothingMore(int /*share*/, RowRange /*rows*/) {}

}  // namespace

void AffineForward(Spliced in, ConstCuSubMatrix weights, ConstCuSubVector bias, CuSubMatrix out) {
  Run({in, weights, Transpose::kYes, bias, false, out}, &NothingMore);
}

void AffineForwardRectified(Spliced in, ConstCuSubMatrix weights, ConstCuSubVector bias, CuSubMatrix out) {
  cpu::AffineForward(in, weights, bias, out);
  doppio::Activate(Activation::kRectifier, out, out);
}

void AffineForwardThen(Spliced in, ConstCuSubMatrix weights, ConstCuSubVector bias, CuSubMatrix out,
                       const Epilogue& then) {
  const std::array moments{then.moments.sum, then.moments.squares, then.moments.positive};
  for (const CuSums& each : moments) Scale(0.0, each);
  RunAndSum(ProductJob{in, weights, Transpose::kYes, bias, false, out}, moments, [&](RowRange rows, double* sums) {
    if (!moments[0].empty()) AddMomentsOfRows(then.block, rows, sums);
    if (!then.out.empty()) ApplyNormToRows(then.block, then.transform, then.bypass_scale, then.bypass, then.out, rows);
  });
}

void AffineBackward(ConstCuSubMatrix out_deriv, ConstCuSubMatrix weights, bool add, CuSubMatrix in_deriv) {
  Run({{&out_deriv, 1}, weights, Transpose::kNo, {}, add, in_deriv}, &NothingMore);
}

void SplicedBackward(ConstCuSubMatrix out_deriv, ConstCuSubMatrix weights, bool add,
                     std::span<const CuSubMatrix> in_derivs) {
  thread_local std::vector<ConstCuSubMatrix> pieces;
  pieces.assign(in_derivs.begin(), in_derivs.end());
  if (const std::optional<Taps> taps = TapsWorthUsing(pieces, out_deriv)) {
    const int64_t rows_set = add ? 0 : out_deriv.rows();
    return TiledConvolution({out_deriv, *taps, weights, Transpose::kNo, {}, rows_set, AllFrames(in_derivs[0], *taps)},
                            &NothingMore);
  }
  int32_t col = 0;
  for (const CuSubMatrix& piece : in_derivs) {
    doppio::AffineBackward(out_deriv, weights.Cols(col, piece.cols()), add || col > 0, piece);
    col += piece.cols();
  }
}

void AddAffineGradient(ConstCuSubMatrix out_deriv, Spliced in, CuSubMatrix gradient, CuSums deriv_sums) {
  const GradientJob job{out_deriv, in, gradient};
  if (deriv_sums.empty()) return Run(job, &NothingMore);
  RunAndSum(job, {&deriv_sums, 1}, [&](RowRange rows, double* sums) { SumRows(out_deriv, rows, false, sums); });
}

void ProjectRows(Spliced in, RowMask mask, ConstCuSubMatrix basis, ConstCuSubVector bias, CuSubMatrix out,
                 CuSums squares) {
  RunAndSum(ProductJob{in, basis, Transpose::kYes, bias, false, out}, {&squares, 1}, [&](RowRange rows, double* sums) {
    for (const auto [f, n] : rows) {
      if (!mask.Has(f, n)) std::fill_n(out.Row(f, n), out.cols(), 0.0F);
    }
    SumRows(out, rows, true, sums);
    for (const ConstCuSubMatrix& piece : in) sums[out.cols()] += SumSquaresOfRows(piece, rows, mask);
  });
}

}  // namespace doppio::cpu
