// How the CPU back end divides rows among threads and adds up their results, always in the same order.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "base/function-ref.h"
#include "cudamatrix/views.h"

namespace doppio::cpu {

struct RowIndex {
  int32_t frame = 0;
  int32_t sequence = 0;
};

// Consecutive rows, which can be walked without a division per row.
class RowRange {
 public:
  struct Iterator {
    RowIndex row;
    int32_t sequences;
    int64_t left;

    RowIndex operator*() const { return row; }
    bool operator!=(const Iterator& other) const { return left != other.left; }
    void operator++() {
      --left;
      if (++row.sequence == sequences) row = {row.frame + 1, 0};
    }
  };

  RowRange(Shape shape, int64_t first, int64_t end) : sequences_(shape.sequences), first_(first), size_(end - first) {}

  int64_t first() const { return first_; }
  int64_t size() const { return size_; }
  Iterator begin() const {
    return {{static_cast<int32_t>(first_ / sequences_), static_cast<int32_t>(first_ % sequences_)}, sequences_, size_};
  }
  Iterator end() const { return {{}, sequences_, 0}; }

 private:
  int32_t sequences_;
  int64_t first_;
  int64_t size_;
};

// How many items of this many elements it takes to pay for waking a thread.
constexpr int64_t GrainFor(int64_t cost) { return 1 + 40000 / std::max<int64_t>(cost, 1); }

void SplitRows(Shape shape, FunctionRef<void(RowRange)> body);

double SumPieces(int64_t count, int64_t grain, FunctionRef<double(int64_t, int64_t)> sum_of);

// add_rows adds its rows' terms to partial[k * cols + col] in single precision; those are added to sums[k][col] in
// double precision every few rows.
void SumColumns(Shape shape, std::span<const CuSums> sums, FunctionRef<void(RowRange, float*)> add_rows);

}  // namespace doppio::cpu
