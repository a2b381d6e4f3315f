// How the CPU back end divides rows among threads and adds up their results, always in the same order.
#pragma once

#include <algorithm>
#include <array>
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

// Calls visit on the valid rows, a few at a time. Those few stay in the first-level cache while a sum goes down them.
inline constexpr size_t kFewRows = 16;
template <typename Visit>
void ForEachFewRows(RowRange rows, RowMask mask, const Visit& visit) {
  std::array<RowIndex, kFewRows> few;
  for (auto next = rows.begin(); next.left > 0;) {
    size_t count = 0;
    for (; next.left > 0 && count < kFewRows; ++next) {
      if (mask.Has(next.row.frame, next.row.sequence)) few[count++] = next.row;
    }
    if (count > 0) visit(std::span<const RowIndex>(few.data(), count));
  }
}

// How many items of this many elements it takes to pay for waking a thread.
constexpr int64_t GrainFor(int64_t cost) { return 1 + 40000 / std::max<int64_t>(cost, 1); }

void SplitRows(Shape shape, FunctionRef<void(RowRange)> body);

double SumPieces(int64_t count, int64_t grain, FunctionRef<double(int64_t, int64_t)> sum_of);

// Zeroed sums for each share of some work: `cols` for each of the totals, one after another. They last until this
// thread makes the next.
class ShareSums {
 public:
  ShareSums(int shares, std::span<const CuSums> totals, size_t cols);

  double* Of(int share) const { return values_.data() + share * width_; }
  size_t width() const { return width_; }

  // Adds them to the totals, in order. A total may be shorter than `cols`.
  void AddUp() const;

 private:
  std::span<const CuSums> totals_;
  size_t cols_;
  size_t width_;
  std::span<double> values_;
};

// add_rows adds its rows' terms to partial[k * cols + col] in single precision; those are added to sums[k][col] in
// double precision every few rows.
void SumColumns(Shape shape, std::span<const CuSums> sums, FunctionRef<void(RowRange, float*)> add_rows);

}  // namespace doppio::cpu
