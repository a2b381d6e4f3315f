// Products in bf16. Each thread takes a block of rows at a time, so a layer needs only a few shapes of matmul. A block
// that is stored in bf16 without gaps is multiplied where it lies, and any other is first gathered in the cache.

#include <algorithm>

#include "base/integer-math.h"
#include "base/threads.h"
#include "cudamatrix/cpu/engines.h"
#include "cudamatrix/cpu/row-passes.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/host/packed-weights.h"
#include "cudamatrix/memory.h"

namespace doppio::cpu {
namespace {

constexpr int64_t kProductRows = 64;
constexpr int64_t kGradientRows = 256;

// The rows side by side, and zeros below them up to the height.
const void* Bf16Block(Spliced pieces, int64_t cols, RowRange rows, int64_t height, CuArray<uint16_t>& storage) {
  const ConstCuSubMatrix first = pieces[0];
  if (first.is_bf16() && 2 * first.row_stride() == cols && first.cols() == cols && rows.size() == height &&
      first.frame_stride() == first.sequences() * first.row_stride()) {
    return first.Row(rows.first());
  }
  uint16_t* const block = storage.Reserve(height * cols).data();
  uint16_t* next = block;
  for (const ConstCuSubMatrix& piece : pieces) {
    LoadRowsAsBf16(piece, rows, next, cols);
    next += piece.cols();
  }
  std::fill(block + rows.size() * cols, block + height * cols, 0);
  return block;
}

}  // namespace

void Bf16Product(const ProductJob& job, Matmul::Operands operands, RowsDone done) {
  const int64_t height = std::min(kProductRows, RoundUp<int64_t>(job.out.rows(), 16));
  const Matmul::Problem problem{operands, height, job.out.cols(), job.depth()};
  const bool transposed = job.op == Transpose::kYes;
  const int64_t stride = job.weights.row_stride();
  const Precision precision = operands == Matmul::Operands::kBf16 ? Precision::kBf16 : Precision::kBf16Emulated;
  const float* const packed = cudamatrix::PackedWeights::Find(
      job.weights, {job.op, precision, Matmul::Of(problem).Packing()}, Matmul::Of(problem).PackedFloats(),
      [&](float* to) {
        Matmul::Of(problem).Pack(job.weights.data(), transposed ? 1 : stride, transposed ? stride : 1, to);
      });
  const int64_t grain = CeilDiv(ProductGrain(job.weights.shape().size()), height);
  ParallelFor(CeilDiv(job.out.rows(), height), grain, [&](int thread, int64_t begin, int64_t end) {
    thread_local CuArray<uint16_t> in;
    thread_local CuVector storage;
    float* const sums = storage.Reserve(height * job.out.cols()).data();
    Matmul& matmul = Matmul::Of(problem);
    for (int64_t block = begin; block < end; ++block) {
      const RowRange rows(job.out.shape(), block * height, std::min((block + 1) * height, job.out.rows()));
      matmul.Run(Bf16Block(job.in, job.depth(), rows, height, in), packed, sums);
      StoreRows(sums, job.bias, job.add, rows, job.out);
      done(thread, rows);
    }
  });
}

void Bf16Gradient(const GradientJob& job, Matmul::Operands operands, RowsDone done) {
  const Shape shape = job.gradient.shape();
  const int64_t height = std::min(kGradientRows, RoundUp<int64_t>(job.out_deriv.rows(), 64));
  const int64_t blocks = CeilDiv(job.out_deriv.rows(), height);
  const int64_t grain = CeilDiv(ProductGrain(shape.size()), height);
  const int threads = NumPieces(blocks, grain);
  thread_local CuVector storage;
  const CuSubMatrix sums(storage.Reserve(threads * shape.size()).data(), {threads, shape.sequences, shape.cols});
  ParallelFor(blocks, grain, [&](int thread, int64_t begin, int64_t end) {
    thread_local CuArray<uint16_t> deriv;
    thread_local CuArray<uint16_t> in;
    std::fill_n(sums.Row(thread, 0), shape.size(), 0.0F);
    Matmul& matmul = Matmul::Of({operands, shape.sequences, shape.cols, height, true});
    for (int64_t block = begin; block < end; ++block) {
      const RowRange rows(job.out_deriv.shape(), block * height, std::min((block + 1) * height, job.out_deriv.rows()));
      matmul.Run(Bf16Block({&job.out_deriv, 1}, shape.sequences, rows, height, deriv),
                 Bf16Block(job.in, shape.cols, rows, height, in), sums.Row(thread, 0));
      done(thread, rows);
    }
  });
  for (int thread = 0; thread < threads; ++thread) AddScaled(1, sums.Frames(thread, 1), job.gradient);
}

}  // namespace doppio::cpu
