// Charts and pictures that stand inside an HTML page.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/matrix.h"

namespace doppio::fit {

// For the content of an element, or of a quoted attribute. Bytes that are not UTF-8 become U+FFFD.
std::string EscapeHtml(std::string_view text);

struct Chart {
  struct Series {
    std::string name;
    DoubleVector values;  // One for each x; NaN for none.
  };

  std::string title;
  DoubleVector x;
  double x_end = 1;  // The axis starts at 0.
  std::vector<Series> series;
  bool from_zero = false;
  bool clip_start = false;  // Whether the first few values may lie off the scale, so that the rest can be told apart.
};

// A <figure>, or "" if there are no values. The page's style gives series i its colour, as the class s<i>.
std::string DrawChart(const Chart& chart);

// An <img> with time to the right and the first column at the bottom. Values from low to high span the colours.
std::string DrawSpectrogram(const Matrix& features, float low, float high, double width_percent);

}  // namespace doppio::fit
