#include "audio/segment.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace doppio::audio {

SegmentLine ParseSegmentLine(std::string_view text) {
  const std::vector<std::string_view> fields = SplitWords(text);
  if (fields.size() != 3 && fields.size() != 4) {
    Fail("expected a recording, a start, an end and perhaps a channel after its id, but found '{}'", Printable(text));
  }
  const std::optional<double> begin = ParseNumber<double>(fields[1]);
  const std::optional<double> end = ParseNumber<double>(fields[2]);
  const auto times = [&] { return Printable(fmt::format("{} {}", fields[1], fields[2])); };
  if (!begin || !end || !std::isfinite(*begin + *end)) Fail("its times '{}' are not numbers such as 1.25", times());
  if (*begin < 0 || (*end != -1 && *end <= *begin)) Fail("its times '{}' are negative, equal or reversed", times());
  SegmentLine line{std::string(fields[0]), {*begin, *end}};
  if (fields.size() == 4) {
    line.segment.channel = ParseNumber<int32_t>(fields[3]).value_or(-1);
    if (line.segment.channel < 0) Fail("its channel '{}' is not a number from 0 up", Printable(fields[3]));
  }
  return line;
}

SampleRange RangeOf(Segment segment, int32_t sample_rate, int64_t length, double max_overshoot) {
  const double seconds = static_cast<double>(length) / sample_rate;
  const double end = segment.end < 0 ? seconds : std::min(segment.end, seconds);
  const int64_t first = std::llround(std::min(segment.begin, seconds) * sample_rate);
  const int64_t count = std::llround(end * sample_rate) - first;
  if (first >= length || segment.end > seconds + max_overshoot) {
    Fail("its segment from {:g} to {:g} s goes past the end of the recording, at {:g} s", segment.begin, segment.end,
         seconds);
  }
  if (count <= 0) Fail("its segment at {:g} s is shorter than one sample", segment.begin);
  if (count > INT32_MAX) Fail("its segment has more than {} samples", INT32_MAX);
  return {first, static_cast<int32_t>(count)};
}

Wave CutSegment(const Wave& recording, Segment segment, double max_overshoot) {
  if (segment.channel >= recording.channels()) {
    Fail("its segment names channel {}, but the recording has {}, counted from 0", segment.channel,
         recording.channels());
  }
  const SampleRange range = RangeOf(segment, recording.sample_rate, recording.length(), max_overshoot);
  Wave wave{recording.sample_rate, Matrix(segment.channel < 0 ? recording.channels() : 1, range.length)};
  if (range.begin + range.length == recording.length()) wave.missing_samples = recording.missing_samples;
  for (int32_t row = 0; row < wave.channels(); ++row) {
    const auto source = recording.samples.Row(std::max(segment.channel, 0) + row);
    std::copy_n(source.begin() + range.begin, range.length, wave.samples.Row(row).begin());
  }
  return wave;
}

}  // namespace doppio::audio
