// Products by a library. Each thread takes a range of rows and works through it in blocks. A block whose rows are not
// evenly spaced, as those of a subsampled view are not, is first gathered into a buffer that stays in the cache.

#include <algorithm>

#include "base/integer-math.h"
#include "base/threads.h"
#include "cudamatrix/cpu/engines.h"
#include "cudamatrix/cpu/sgemm.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/memory.h"

namespace doppio::cpu {
namespace {

constexpr int64_t kBlockRows = 768;

// The distance between consecutive rows, or 0 if there is no one distance that a BLAS would take.
int64_t EvenStride(ConstCuSubMatrix view) {
  if (view.frames() == 1) return view.row_stride();
  if (view.sequences() == 1) return std::max<int64_t>(view.frame_stride(), 0);
  return view.frame_stride() == view.sequences() * view.row_stride() ? view.row_stride() : 0;
}

Operand RowsOf(ConstCuSubMatrix view, RowRange rows, CuVector& buffer, Transpose op = Transpose::kNo) {
  if (EvenStride(view) != 0) return {view.Row(rows.first()), EvenStride(view), op};
  float* const gathered = buffer.Reserve(rows.size() * view.cols()).data();
  float* next = gathered;
  for (const auto [f, n] : rows) next = std::copy_n(view.Row(f, n), view.cols(), next);
  return {gathered, view.cols(), op};
}

// Calls compute(data, stride) on rows of an output, through a buffer if need be.
void WriteRows(CuSubMatrix view, RowRange rows, bool keep, FunctionRef<void(float*, int64_t)> compute) {
  if (EvenStride(view) != 0) return compute(view.Row(rows.first()), EvenStride(view));
  thread_local CuVector buffer;
  float* next = buffer.Reserve(rows.size() * view.cols()).data();
  if (keep) RowsOf(view, rows, buffer);
  compute(next, view.cols());
  for (const auto [f, n] : rows) {
    std::copy_n(next, view.cols(), view.Row(f, n));
    next += view.cols();
  }
}

void ForEachBlock(Shape shape, int64_t begin, int64_t end, FunctionRef<void(RowRange)> body) {
  const int64_t blocks = CeilDiv(end - begin, kBlockRows);
  for (int64_t i = 0; i < blocks; ++i) {
    body({shape, begin + (end - begin) * i / blocks, begin + (end - begin) * (i + 1) / blocks});
  }
}

}  // namespace

void Product(float alpha, ConstCuSubMatrix a, Transpose op_a, ConstCuSubMatrix b, Transpose op_b, float beta,
             CuSubMatrix c) {
  if (c.empty()) return;
  const int64_t depth = op_a == Transpose::kYes ? a.rows() : a.cols();
  if (depth == 0) {  // oneDNN would leave c as it is.
    for (int64_t row = 0; row < c.rows(); ++row)
      std::transform(c.Row(row), c.Row(row) + c.cols(), c.Row(row), [&](float x) { return beta == 0 ? 0 : beta * x; });
    return;
  }
  ParallelFor(c.rows(), ProductGrain(depth * c.cols()), [&](int, int64_t begin, int64_t end) {
    const float* a_rows = op_a == Transpose::kYes ? a.data() + begin : a.Row(begin);
    Sgemm(end - begin, c.cols(), depth, alpha, {a_rows, a.row_stride(), op_a}, {b.data(), b.row_stride(), op_b}, beta,
          c.Row(begin), c.row_stride());
  });
}

void LibraryProduct(const ProductJob& job, RowsDone done) {
  const auto multiply = [&](RowRange rows, float* data, int64_t stride) {
    for (int64_t r = 0; r < rows.size(); ++r) std::copy(job.bias.begin(), job.bias.end(), data + r * stride);
    thread_local CuVector buffer;
    int32_t col = 0;
    for (const ConstCuSubMatrix& piece : job.in) {
      const float* weights = job.op == Transpose::kYes ? job.weights.data() + col : job.weights.Row(0, col);
      Sgemm(rows.size(), job.out.cols(), piece.cols(), 1, RowsOf(piece, rows, buffer),
            {weights, job.weights.row_stride(), job.op}, col == 0 && job.bias.empty() && !job.add ? 0 : 1, data,
            stride);
      col += piece.cols();
    }
  };
  ParallelFor(job.out.rows(), ProductGrain(job.weights.shape().size()), [&](int thread, int64_t begin, int64_t end) {
    ForEachBlock(job.out.shape(), begin, end, [&](RowRange rows) {
      WriteRows(job.out, rows, job.add, [&](float* data, int64_t stride) { multiply(rows, data, stride); });
      done(thread, rows);
    });
  });
}

void LibraryGradient(const GradientJob& job, RowsDone done) {
  // Every thread but the first sums its rows into a matrix of its own.
  const Shape shape = job.gradient.shape();
  const int64_t grain = std::max<int64_t>(ProductGrain(shape.size()), 32);
  const int pieces = NumPieces(job.out_deriv.rows(), grain);
  thread_local CuVector storage;
  const CuSubMatrix partials(storage.Reserve((pieces - 1) * shape.size()).data(),
                             {pieces - 1, shape.sequences, shape.cols});
  ParallelFor(job.out_deriv.rows(), grain, [&](int thread, int64_t begin, int64_t end) {
    const CuSubMatrix sum = thread == 0 ? job.gradient : partials.Frames(thread - 1, 1);
    ForEachBlock(job.out_deriv.shape(), begin, end, [&](RowRange rows) {
      thread_local CuVector deriv_buffer;
      thread_local CuVector in_buffer;
      const Operand deriv = RowsOf(job.out_deriv, rows, deriv_buffer, Transpose::kYes);
      int32_t col = 0;
      for (const ConstCuSubMatrix& piece : job.in) {
        Sgemm(sum.rows(), piece.cols(), rows.size(), 1, deriv, RowsOf(piece, rows, in_buffer),
              thread > 0 && rows.first() == begin ? 0 : 1, sum.data() + col, sum.row_stride());
        col += piece.cols();
      }
      done(thread, rows);
    });
  });
  for (int i = 0; i < pieces - 1; ++i) AddScaled(1, partials.Frames(i, 1), job.gradient);
}

}  // namespace doppio::cpu
