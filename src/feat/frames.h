#pragma once

#include <algorithm>

#include "io/matrix.h"

namespace doppio::feat {

// `count` frames from `first` on. Beyond its ends, an utterance repeats its first and its last frame.
inline Matrix PaddedRows(const Matrix& features, int32_t first, int32_t count) {
  Matrix rows(count, features.cols());
  for (int32_t f = 0; f < count; ++f) {
    const auto row = features.Row(std::clamp(first + f, 0, features.rows() - 1));
    std::copy(row.begin(), row.end(), rows.Row(f).begin());
  }
  return rows;
}

}  // namespace doppio::feat
