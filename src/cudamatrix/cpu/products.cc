// Chooses the engine for a layer's products, and has it gather the sums that go with them on the way.

#include "cudamatrix/products.h"

#include <algorithm>
#include <vector>

#include "base/integer-math.h"
#include "base/threads.h"
#include "cudamatrix/cpu/engines.h"
#include "cudamatrix/cpu/row-passes.h"
#include "cudamatrix/cpu/shares.h"
#include "cudamatrix/host/packed-weights.h"
#include "cudamatrix/memory.h"
#include "cudamatrix/precision.h"

namespace doppio::cpu {
namespace {

// With fewer rows, packing the weights would cost more than the product, unless they are kept packed.
constexpr int64_t kFewestRows = 12;
constexpr int64_t kFewestRowsIfKept = 3;

// Copies of operands with their values rounded to bf16. They last until the next of these is made.
class RoundedOperands {
 public:
  RoundedOperands() {
    arena_.Rewind();
    pieces_.clear();
  }

  static ConstCuSubMatrix Of(ConstCuSubMatrix matrix) {
    const CuSubMatrix copy = arena_.Matrix(matrix.shape());
    SplitRows(matrix.shape(), [&](RowRange rows) { RoundRowsToBf16(matrix, rows, copy); });
    return copy;
  }

  static Spliced Of(Spliced pieces) {
    for (const ConstCuSubMatrix& piece : pieces) pieces_.push_back(Of(piece));
    return pieces_;
  }

 private:
  static inline thread_local Arena arena_;
  static inline thread_local std::vector<ConstCuSubMatrix> pieces_;
};

// Transformed weights are over twice the size, which takes many rows to make up for. Where the bits of a row must not
// depend on the number of sequences, one sequence has to do that alone.
std::optional<Taps> TapsWorthUsing(Spliced pieces, int32_t other_cols) {
  constexpr int64_t kFewestRowsForTaps = 96;
  if (pieces.empty() || ActivePrecision() != Precision::kFp32 || !HaveTiles()) return std::nullopt;
  const int64_t rows = cudamatrix::PackedWeights::RowsAreApart() ? pieces[0].frames() : pieces[0].rows();
  return rows < kFewestRowsForTaps ? std::nullopt : FindTaps(pieces, other_cols);
}

void Run(ProductJob job, RowsDone done) {
  if (job.out.empty()) return;
  const int64_t rows = cudamatrix::PackedWeights::RowsAreApart() ? kFewestRows : job.out.rows();
  if (rows < (cudamatrix::PackedWeights::Keeps(job.weights) ? kFewestRowsIfKept : kFewestRows)) {
    return LibraryProduct(job, done);
  }
  const Precision precision = rows < kFewestRows ? Precision::kFp32 : ActivePrecision();
  if (precision == Precision::kBf16) return Bf16Product(job, done);
  if (precision == Precision::kBf16Emulated) {
    const RoundedOperands rounded;
    job.in = RoundedOperands::Of(job.in);
    job.weights = RoundedOperands::Of(job.weights);
  }
  if (const std::optional<Taps> taps = TapsWorthUsing(job.in, job.out.cols())) {
    return TiledConvolution(
        {AllFrames(job.in[0], *taps), *taps, job.weights, job.op, job.bias, job.out.rows(), job.out}, done);
  }
  (HaveTiles() ? TiledProduct : LibraryProduct)(job, done);
}

void Run(GradientJob job, RowsDone done) {
  if (job.out_deriv.empty()) return;
  if (job.out_deriv.rows() < kFewestRows) return LibraryGradient(job, done);
  if (ActivePrecision() == Precision::kBf16) return Bf16Gradient(job, done);
  if (ActivePrecision() == Precision::kBf16Emulated) {
    const RoundedOperands rounded;
    job.in = RoundedOperands::Of(job.in);
    job.out_deriv = RoundedOperands::Of(job.out_deriv);
  }
  if (!HaveTiles()) return LibraryGradient(job, done);
  TiledGradient(job, TapsWorthUsing(job.in, job.out_deriv.cols()).value_or(Taps()), done);
}

// Gives each share sums of its own, and adds those up in order.
template <typename Job>
void RunAndSum(const Job& job, CuSums sums, FunctionRef<void(RowRange, double*)> add_rows) {
  thread_local CuArray<double> storage;
  const size_t width = RoundUp(sums.size(), DeviceBytes::kAlignment / sizeof(double));
  const std::span<double> partials = storage.Reserve(Shares::kMostRounds * width * NumThreads());
  std::fill(partials.begin(), partials.end(), 0.0);
  Run(job, [&](int share, RowRange rows) { add_rows(rows, &partials[share * width]); });
  for (size_t first = 0; first < partials.size(); first += width) {
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += partials[first + i];
  }
}

void NothingMore(int /*share*/, RowRange /*rows*/) {}

}  // namespace

void AffineForward(Spliced in, ConstCuSubMatrix weights, ConstCuSubVector bias, CuSubMatrix out) {
  Run({in, weights, Transpose::kYes, bias, false, out}, &NothingMore);
}

void AffineBackward(ConstCuSubMatrix out_deriv, ConstCuSubMatrix weights, bool add, CuSubMatrix in_deriv) {
  Run({{&out_deriv, 1}, weights, Transpose::kNo, {}, add, in_deriv}, &NothingMore);
}

void SplicedBackward(ConstCuSubMatrix out_deriv, ConstCuSubMatrix weights, bool add,
                     std::span<const CuSubMatrix> in_derivs) {
  thread_local std::vector<ConstCuSubMatrix> pieces;
  pieces.assign(in_derivs.begin(), in_derivs.end());
  if (const std::optional<Taps> taps = TapsWorthUsing(pieces, out_deriv.cols())) {
    return TiledConvolution(
        {out_deriv, *taps, weights, Transpose::kNo, {}, add ? 0 : out_deriv.rows(), AllFrames(in_derivs[0], *taps)},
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
  RunAndSum(job, deriv_sums, [&](RowRange rows, double* sums) { SumRows(out_deriv, rows, false, sums); });
}

void ProjectRows(Spliced in, RowMask mask, ConstCuSubMatrix basis, ConstCuSubVector bias, CuSubMatrix out,
                 CuSums squares) {
  RunAndSum(ProductJob{in, basis, Transpose::kYes, bias, false, out}, squares, [&](RowRange rows, double* sums) {
    for (const auto [f, n] : rows) {
      if (!mask.Has(f, n)) std::fill_n(out.Row(f, n), out.cols(), 0.0F);
    }
    SumRows(out, rows, true, sums);
    for (const ConstCuSubMatrix& piece : in) sums[out.cols()] += SumSquaresOfRows(piece, rows, mask);
  });
}

}  // namespace doppio::cpu
