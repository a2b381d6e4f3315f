// Ranges at the end of a file name: "feats.ark:1234[10:49,0:12]". Bounds count from 0 and are included.
#pragma once

#include <string>
#include <string_view>

#include "io/general-matrix.h"
#include "io/matrix.h"

namespace doppio::io {

struct RangedName {
  std::string rxfilename;
  std::string range;  // Without the brackets; empty if there is none.
};

RangedName SplitRange(std::string_view name);

// Keeps "rows" or "rows,columns", where each is "first:last" or ":". The rows may overshoot by up to three, as happens
// when segment times are rounded to frames.
void ApplyRange(std::string_view range, Matrix& matrix);
void ApplyRange(std::string_view range, DoubleMatrix& matrix);
void ApplyRange(std::string_view range, Vector& vector);

// As in range.h. The result is dense.
void ApplyRange(std::string_view range, GeneralMatrix& matrix);

}  // namespace doppio::io
