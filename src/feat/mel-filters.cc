#include "feat/mel-filters.h"

#include <algorithm>
#include <cmath>

#include "base/log.h"

namespace doppio::feat {
namespace {

double ToMel(double hertz) { return 1127 * std::log1p(hertz / 700); }
double ToHertz(double mel) { return 700 * std::expm1(mel / 1127); }

// The corners of all filters, in mel: filter k rises from corner k to corner k + 1 and falls to corner k + 2.
DoubleVector Corners(const MelOptions& mel, double nyquist, double warp) {
  const double low = mel.low_freq;
  const double high = mel.high_freq > 0 ? mel.high_freq : nyquist + mel.high_freq;
  if (!(low < high && high <= nyquist)) {
    Fail(ErrorKind::kBadSetting,
         "`low_freq`={} and `high_freq`={} give a band from {} to {} Hz; it must lie between 0 and the Nyquist "
         "frequency, {}",
         mel.low_freq, mel.high_freq, low, high, nyquist);
  }
  DoubleVector corners(mel.num_mel_bins + 2);
  for (int32_t k = 0; k < std::ssize(corners); ++k) {
    corners[k] = ToMel(low) + (ToMel(high) - ToMel(low)) * k / (mel.num_mel_bins + 1);
  }
  if (warp == 1) return corners;

  const double vtln_high = mel.vtln_high < 0 ? nyquist + mel.vtln_high : mel.vtln_high;
  const double lower_bend = mel.vtln_low * std::max(1.0, warp);
  const double upper_bend = vtln_high * std::min(1.0, warp);
  if (!(warp > 0 && low < mel.vtln_low && lower_bend < upper_bend && vtln_high < high)) {
    Fail(
        "a VTLN factor of {:g} needs `vtln_low` and `vtln_high` ({} and {} Hz) well apart within the band, {} to {} Hz",
        warp, mel.vtln_low, vtln_high, low, high);
  }
  for (double& corner : corners) {
    const double f = ToHertz(corner);
    if (f < lower_bend) {
      corner = ToMel(std::lerp(low, lower_bend / warp, (f - low) / (lower_bend - low)));
    } else if (f > upper_bend) {
      corner = ToMel(std::lerp(high, upper_bend / warp, (high - f) / (high - upper_bend)));
    } else {
      corner = ToMel(f / warp);
    }
  }
  return corners;
}

}  // namespace

std::vector<Filter> MakeMelFilters(const MelOptions& mel, const FrameOptions& frame, float vtln_warp) {
  const DoubleVector corners = Corners(mel, frame.sample_frequency / 2, vtln_warp);
  DoubleVector bins(frame.FftSize() / 2);
  for (int32_t i = 0; i < std::ssize(bins); ++i) bins[i] = ToMel(double{frame.sample_frequency} * i / frame.FftSize());
  std::vector<Filter> filters(mel.num_mel_bins);
  for (int32_t k = 0; k < mel.num_mel_bins; ++k) {
    Filter& filter = filters[k];
    filter.first = static_cast<int32_t>(std::upper_bound(bins.begin(), bins.end(), corners[k]) - bins.begin());
    for (size_t i = filter.first; i < bins.size() && bins[i] < corners[k + 2]; ++i) {
      const double foot = bins[i] <= corners[k + 1] ? corners[k] : corners[k + 2];
      filter.weights.push_back(static_cast<float>((bins[i] - foot) / (corners[k + 1] - foot)));
    }
    if (filter.weights.empty()) {
      Fail(
          ErrorKind::kBadSetting,
          "`num_mel_bins`={} is too many for an FFT of {} points: filter {} is empty; lower it, or raise `low_freq` or "
          "`frame_length` (in milliseconds)",
          mel.num_mel_bins, frame.FftSize(), k);
    }
    if (mel.debug_mel) {
      Log("Filter {} peaks at {:g} Hz and covers FFT bins {} to {}", k, ToHertz(corners[k + 1]), filter.first,
          filter.first + filter.weights.size() - 1);
    }
  }
  return filters;
}

}  // namespace doppio::feat
