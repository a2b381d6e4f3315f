#include "feat/extract-segments.h"

#include <cmath>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "io/file.h"
#include "io/table.h"
#include "io/tally.h"

namespace doppio {
namespace {

// Kaldi also skips a segment of exactly the least length.
Wave Cut(const ExtractSegmentsOptions& options, const Wave* recording, const SegmentLine& line) {
  if (recording == nullptr) Fail("there is no recording '{}'", Printable(line.recording));
  Wave wave = CutSegment(*recording, line.segment, options.max_overshoot);
  if (wave.length() <= std::floor(options.min_segment_length * wave.sample_rate + 1e-6)) {
    Fail("it lasts {:g} s, no more than --min-segment-length={:g}", wave.seconds(), options.min_segment_length);
  }
  return wave;
}

}  // namespace

void ExtractSegmentsOptions::Declare(Flags& flags) {
  flags.Add(min_segment_length, "min-segment-length", "Skip segments of at most this many seconds").AtLeast(0);
  flags.Add(max_overshoot, "max-overshoot", "Seconds by which a segment may outlast its recording").AtLeast(0);
}

void ExtractSegmentTable(const ExtractSegmentsOptions& options, const std::string& wav_rspecifier,
                         const std::string& segments_rxfilename, const std::string& wspecifier) {
  TableLookup<Wave> recordings(wav_rspecifier);
  TableWriter<Wave> writer(wspecifier);
  Tally tally(segments_rxfilename, "segments");
  std::string current;
  const Wave* recording = nullptr;
  ForEachLine(segments_rxfilename, [&](std::string_view text) {
    const std::string_view key = SplitWords(text).front();
    const auto or_skip = [&](const auto& step) -> std::optional<decltype(step())> {
      try {
        return step();
      } catch (const Error& error) {
        tally.Skip(key, error.what());
        return std::nullopt;
      }
    };
    const std::optional<SegmentLine> line = or_skip([&] { return ParseSegmentLine(Trim(text.substr(key.size()))); });
    if (!line) return;
    if (line->recording != current) {
      current = line->recording;
      recording = recordings.Find(current);
      if (recording != nullptr) WarnIfCutShort(current, wav_rspecifier, *recording);
    }
    const std::optional<Wave> wave = or_skip([&] { return Cut(options, recording, *line); });
    if (!wave) return;
    if (wave->channels() > 1) {
      Fail("segment '{}': the recording '{}' has {} channels, so a fifth field must choose one, counted from 0",
           Printable(key), Printable(current), wave->channels());
    }
    writer.Write(key, *wave);
    tally.Done();
  });
  recordings.Close();
  tally.Finish();
  writer.Commit();
}

}  // namespace doppio
