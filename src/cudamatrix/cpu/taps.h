// A layer that reads one matrix at two or three evenly spaced time offsets is a short convolution. The Toom-Cook
// algorithm (Lavin and Gray, 2016) computes a group of its outputs from five products: four outputs of two taps, which
// would take eight, or three outputs of three taps, which would take nine. Rounding errors are about four times those
// of the plain sums.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "base/function-ref.h"
#include "cudamatrix/cpu/rows.h"

namespace doppio::cpu {

inline constexpr int32_t kPoints = 5;

// A group's outputs are `spacing` rows apart, and so are the five inputs that they read. Groups that begin in
// consecutive rows have consecutive numbers.
struct Taps {
  int32_t count = 1;
  int64_t spacing = 1;

  int32_t outputs() const { return count == 1 ? 1 : kPoints + 1 - count; }
  int64_t reach() const { return (count - 1) * spacing; }

  int64_t GroupsIn(int64_t rows) const {
    return rows / (outputs() * spacing) * spacing + std::min(spacing, rows % (outputs() * spacing));
  }
  int64_t FirstRowOf(int64_t group) const { return group / spacing * spacing * outputs() + group % spacing; }

  // Visits the output rows of the groups [begin, end), in as few ranges as it can.
  void ForEachRange(Shape shape, int64_t begin, int64_t end, FunctionRef<void(RowRange)> visit) const;
};

// Sets `length` pointers for each group: to its first row plus `shift`, and to those after it at the taps' spacing.
// Rows that the matrix lacks get `outside`.
template <typename T>
void ListRows(MatrixView<T> matrix, Taps taps, int64_t shift, int32_t length, int64_t begin, int64_t end, T* outside,
              T** rows) {
  const int32_t sequences = matrix.sequences();
  const int64_t step = taps.count == 1 ? 0 : taps.spacing / sequences;
  RowIndex at;
  for (int64_t group = begin, lane = taps.spacing; group < end; ++group, ++lane) {
    if (lane == taps.spacing && (taps.count > 1 || group == begin)) {
      const int64_t row = taps.FirstRowOf(group);
      at = {static_cast<int32_t>(row / sequences + shift / sequences), static_cast<int32_t>(row % sequences)};
      lane = group % taps.spacing;
    }
    for (int32_t i = 0; i < length; ++i) {
      const int64_t frame = at.frame + i * step;
      *rows++ = frame >= 0 && frame < matrix.frames() ? matrix.Row(static_cast<int32_t>(frame), at.sequence) : outside;
    }
    if (++at.sequence == sequences) at = {at.frame + 1, 0};
  }
}

// The taps of pieces that are one matrix at ascending, evenly spaced offsets, if five products save enough on them.
// The other operand has `other_cols` columns.
std::optional<Taps> FindTaps(Spliced pieces, int32_t other_cols);

// That matrix, from its first piece.
template <typename T>
MatrixView<T> AllFrames(MatrixView<T> first, Taps taps) {
  return first.Frames(0, first.frames() + static_cast<int32_t>(taps.reach() / first.sequences()));
}

}  // namespace doppio::cpu
