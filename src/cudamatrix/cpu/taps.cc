#include "cudamatrix/cpu/taps.h"

namespace doppio::cpu {

void Taps::ForEachRange(Shape shape, int64_t begin, int64_t end, FunctionRef<void(RowRange)> visit) const {
  const auto visit_rows = [&](int64_t first, int64_t size) {
    if (first < shape.rows()) visit({shape, first, std::min(first + size, shape.rows())});
  };
  while (begin < end) {
    const int64_t whole = begin % spacing == 0 ? (end - begin) / spacing * spacing : 0;
    const int64_t groups = whole > 0 ? whole : std::min(end - begin, spacing - begin % spacing);
    if (whole > 0) visit_rows(FirstRowOf(begin), whole * outputs());
    for (int32_t i = 0; i < outputs() && whole == 0; ++i) visit_rows(FirstRowOf(begin) + i * spacing, groups);
    begin += groups;
  }
}

std::optional<Taps> FindTaps(Spliced pieces, int32_t other_cols) {
  constexpr int32_t kFewestCols = 16;  // Below this, the transforms cost more than they save.
  if (pieces.size() < 2 || pieces.size() > 3) return std::nullopt;
  const ConstCuSubMatrix first = pieces[0];
  if (std::min(first.cols(), other_cols) < kFewestCols || first.frame_stride() <= 0) return std::nullopt;

  // The pieces may be unrelated, so this compares addresses, and takes only overlapping ones for one matrix.
  const auto address = [&](size_t piece) { return reinterpret_cast<uintptr_t>(pieces[piece].data()); };
  const uintptr_t frame_bytes = first.frame_stride() * sizeof(float);
  const uintptr_t frames_apart = (address(1) - address(0)) / frame_bytes;
  if (frames_apart == 0 || frames_apart >= static_cast<uintptr_t>(first.frames())) return std::nullopt;
  for (size_t i = 1; i < pieces.size(); ++i) {
    if (pieces[i].shape() != first.shape() || pieces[i].frame_stride() != first.frame_stride() ||
        pieces[i].row_stride() != first.row_stride() || address(i) != address(0) + i * frames_apart * frame_bytes) {
      return std::nullopt;
    }
  }
  const Taps taps{static_cast<int32_t>(pieces.size()), static_cast<int64_t>(frames_apart) * first.sequences()};
  const int64_t products = kPoints * taps.GroupsIn(first.rows() + taps.reach());
  return 6 * products < 5 * taps.count * first.rows() ? std::optional(taps) : std::nullopt;
}

}  // namespace doppio::cpu
