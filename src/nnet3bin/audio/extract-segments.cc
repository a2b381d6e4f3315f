
#include <cmath>
#include <optional>
#include <string>

#include "audio/segment.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {
namespace {

struct ExtractSegmentsOptions {
  double min_segment_length = 0.1;
  double max_overshoot = audio::kDefaultMaxOvershoot;
};

// Kaldi also skips a segment of exactly the least length.
audio::Wave Cut(const ExtractSegmentsOptions& options, const audio::Wave* recording, const audio::SegmentLine& line) {
  if (recording == nullptr) Fail("there is no recording '{}'", Printable(line.recording));
  audio::Wave wave = audio::CutSegment(*recording, line.segment, options.max_overshoot);
  if (wave.length() <= std::floor(options.min_segment_length * wave.sample_rate + 1e-6)) {
    Fail("it lasts {:g} s, no more than --min-segment-length={:g}", wave.seconds(), options.min_segment_length);
  }
  return wave;
}

}  // namespace

void ExtractSegments(CommandLine& cli) {
  cli.Usage("Cuts utterances out of recordings. A line of the segments file is: id recording start end [channel].",
            "extract-segments scp:wav.scp segments ark:utterances.ark");
  ExtractSegmentsOptions options;
  cli.Add(options.min_segment_length, "min-segment-length", "Skip segments of at most this many seconds").AtLeast(0);
  cli.Add(options.max_overshoot, "max-overshoot", "Seconds by which a segment may outlast its recording").AtLeast(0);
  const auto [input, segments, output] = cli.Parse("wav-rspecifier", "segments-in", "wav-wspecifier");

  // A line that is malformed, or that its recording cannot serve, is skipped with a warning. A recording is decoded
  // once for each run of lines that name it.
  io::TableLookup<audio::Wave> recordings(input);
  io::TableWriter<audio::Wave> writer(output);
  Tally tally(segments, "segments");
  std::string current;
  const audio::Wave* recording = nullptr;
  ForEachLine(segments, [&, &input = input](std::string_view text) {
    const std::string_view key = SplitWords(text).front();
    const auto or_skip = [&](const auto& step) -> std::optional<decltype(step())> {
      try {
        return step();
      } catch (const Error& error) {
        tally.Skip(key, error.what());
        return std::nullopt;
      }
    };
    const std::optional<audio::SegmentLine> line =
        or_skip([&] { return audio::ParseSegmentLine(Trim(text.substr(key.size()))); });
    if (!line) return;
    if (line->recording != current) {
      current = line->recording;
      recording = recordings.Find(current);
      if (recording != nullptr) audio::WarnIfCutShort(current, input, *recording);
    }
    const std::optional<audio::Wave> wave = or_skip([&] { return Cut(options, recording, *line); });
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

}  // namespace doppio::nnet3bin
