#include "fit/report/graphics.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/integer-math.h"
#include "base/utf8.h"

namespace doppio::fit {
namespace {

// 1, 2 or 5 times a power of ten, which cuts the range into about `count` parts.
double TickStep(double range, int count) {
  const double power = std::pow(10, std::floor(std::log10(range / count)));
  const double ratio = range / count / power;
  return power * (ratio > 5 ? 10 : (ratio > 2 ? 5 : (ratio > 1 ? 2 : 1)));
}

struct Axis {
  double low = INFINITY;
  double high = -INFINITY;
  double step = 0;
};

Axis ValueAxis(const Chart& chart) {
  Axis axis;
  for (const Chart::Series& series : chart.series) {
    DoubleVector values = series.values;
    std::erase_if(values, [](double value) { return !std::isfinite(value); });
    for (size_t i = chart.clip_start ? values.size() / 8 : 0; i < values.size(); ++i) {
      axis.low = std::min(axis.low, values[i]);
      axis.high = std::max(axis.high, values[i]);
    }
  }
  if (axis.low > axis.high) return axis;
  if (chart.from_zero) axis.low = 0;
  if (axis.high - axis.low < 1e-9) axis.high = axis.low + std::max(0.1 * std::abs(axis.low), 0.1);
  axis.step = TickStep(axis.high - axis.low, 5);
  axis.low = std::floor(axis.low / axis.step + 1e-6) * axis.step;
  axis.high = std::ceil(axis.high / axis.step - 1e-6) * axis.step;
  return axis;
}

std::string Base64(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const size_t count = std::min<size_t>(3, bytes.size() - at);
    uint32_t bits = 0;
    for (size_t i = 0; i < count; ++i) bits |= uint32_t{static_cast<unsigned char>(bytes[at + i])} << (16 - 8 * i);
    for (size_t i = 0; i < 4; ++i) text += i <= count ? kDigits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

// The headers and the palette of a BMP file with a byte for each pixel.
std::string BitmapHeader(int32_t width, int32_t height) {
  constexpr uint32_t kHeaderBytes = 14 + 40 + 4 * 256;
  constexpr std::array<std::array<float, 3>, 5> kStops{
      {{16, 12, 40}, {84, 30, 112}, {184, 56, 96}, {246, 140, 60}, {252, 244, 180}}};
  std::string bytes = "BM";
  const uint32_t pixels = RoundUp(width, 4) * height;
  const uint32_t one_plane_of_eight_bits = 1 | 8 << 16;
  for (const uint32_t field : {kHeaderBytes + pixels, 0U, kHeaderBytes, 40U, static_cast<uint32_t>(width),
                               static_cast<uint32_t>(height), one_plane_of_eight_bits, 0U, pixels, 0U, 0U, 256U, 0U}) {
    for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(field >> shift & 255);
  }
  for (int level = 0; level < 256; ++level) {
    for (const int channel : {2, 1, 0}) {
      const float share = static_cast<float>(level % 64) / 64;
      bytes += static_cast<char>(
          std::lround(std::lerp(kStops[level / 64][channel], kStops[level / 64 + 1][channel], share)));
    }
    bytes += '\0';
  }
  return bytes;
}

}  // namespace

std::string EscapeHtml(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    const size_t length = CharacterLength(text);
    if (length == 0 || static_cast<unsigned char>(text[0]) < ' ') {
      escaped += "\uFFFD";
    } else if (std::string_view("&<>\"'").find(text[0]) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(text[0]));
    } else {
      escaped += text.substr(0, length);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return escaped;
}

std::string DrawChart(const Chart& chart) {
  constexpr double kLeft = 52;
  constexpr double kTop = 8;
  constexpr double kWidth = 356;
  constexpr double kHeight = 170;
  const Axis axis = ValueAxis(chart);
  if (axis.step == 0) return "";
  const auto x_of = [&](double x) { return kWidth * x / chart.x_end; };
  const auto y_of = [&](double y) { return kHeight * (axis.high - y) / (axis.high - axis.low); };

  std::string svg;
  for (int64_t tick = std::llround(axis.low / axis.step); tick <= std::llround(axis.high / axis.step); ++tick) {
    const double value = static_cast<double>(tick) * axis.step;
    svg += fmt::format(R"(<path class="grid" d="M{} {:.1f}h{}"/><text x="{}" y="{:.1f}" text-anchor="end">{:g}</text>)",
                       kLeft, kTop + y_of(value), kWidth, kLeft - 6, kTop + y_of(value) + 4, value);
  }
  const double x_step = TickStep(chart.x_end, 6);
  for (int tick = 0; tick * x_step <= chart.x_end * (1 + 1e-6); ++tick) {
    svg += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}{:g}</text>)", kLeft + x_of(tick * x_step),
                       kTop + kHeight + 18, tick == 0 ? "epoch " : "", tick * x_step);
  }
  svg += fmt::format(R"(<svg x="{}" y="{}" width="{}" height="{}" viewBox="-4 -4 {} {}">)", kLeft - 4, kTop - 4,
                     kWidth + 8, kHeight + 8, kWidth + 8, kHeight + 8);
  std::string legend;
  for (size_t s = 0; s < chart.series.size(); ++s) {
    const Chart::Series& series = chart.series[s];
    std::string points;
    std::string dots;
    for (size_t i = 0; i < chart.x.size(); ++i) {
      if (!std::isfinite(series.values[i])) continue;
      points += fmt::format("{:.1f},{:.1f} ", x_of(chart.x[i]), y_of(series.values[i]));
      if (chart.x.size() > 60) continue;
      dots += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.5"><title>epoch {:.1f}: {:.4g}</title></circle>)",
                          x_of(chart.x[i]), y_of(series.values[i]), chart.x[i], series.values[i]);
    }
    if (points.empty()) continue;
    svg += fmt::format(R"(<g class="s{}"><polyline points="{}"/>{}</g>)", s, points, dots);
    if (!series.name.empty())
      legend += fmt::format(R"( <span class="s{}">&#9679; {}</span>)", s, EscapeHtml(series.name));
  }
  return fmt::format(
      R"(<figure><figcaption><b>{0}</b>{1}</figcaption><svg viewBox="0 0 420 204" role="img" aria-label="{0}">{2}</svg></svg></figure>)",
      EscapeHtml(chart.title), legend, svg);
}

std::string DrawSpectrogram(const Matrix& features, float low, float high, double width_percent) {
  std::string bytes = BitmapHeader(features.rows(), features.cols());
  for (int32_t bin = 0; bin < features.cols(); ++bin) {
    for (int32_t t = 0; t < RoundUp(features.rows(), 4); ++t) {
      const float level = t < features.rows() && high > low ? 255 * (features(t, bin) - low) / (high - low) : 0;
      bytes += static_cast<char>(std::lround(std::clamp(level, 0.0F, 255.0F)));
    }
  }
  return fmt::format(R"(<img alt="features over time" style="width:{:.1f}%" src="data:image/bmp;base64,{}">)",
                     width_percent, Base64(bytes));
}

}  // namespace doppio::fit
