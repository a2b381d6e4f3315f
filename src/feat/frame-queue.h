#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "io/matrix.h"

namespace doppio::feat {

// The newest frames of a stream, by their numbers in it.
class FrameQueue {
 public:
  int64_t end() const { return end_; }
  int32_t cols() const { return cols_; }

  void Append(const Matrix& frames) {
    if (frames.empty()) return;
    cols_ = frames.cols();
    values_.insert(values_.end(), frames.values().begin(), frames.values().end());
    end_ += frames.rows();
  }

  // Beyond its ends, the stream repeats its first and its last frame.
  std::span<const float> Row(int64_t t) const {
    return std::span(values_).subspan((std::clamp<int64_t>(t, 0, end_ - 1) - first_) * cols_, cols_);
  }

  Matrix Rows(int64_t first, int32_t count) const {
    Matrix rows(count, cols_);
    for (int32_t i = 0; i < count; ++i) std::copy_n(Row(first + i).begin(), cols_, rows.Row(i).begin());
    return rows;
  }

  // The last frame always stays.
  void DropBefore(int64_t t) {
    const int64_t count = std::min(t, end_ - 1) - first_;
    if (2 * count <= end_ - first_) return;
    values_.erase(values_.begin(), values_.begin() + count * cols_);
    first_ += count;
  }

 private:
  Vector values_;
  int32_t cols_ = 0;
  int64_t first_ = 0;
  int64_t end_ = 0;
};

}  // namespace doppio::feat
