#include "feat/utterance-reader.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "feat/noise/disk-file.h"
#include "feat/sound-file.h"

namespace doppio {
namespace {

constexpr double kMostOvershoot = 0.5;  // Seconds, as in Kaldi.

Wave ReadWhole(const ScriptLine& line) {
  if (!line.location.empty())
    return std::move(*static_cast<Wave*>(LoadScriptValue(line, ReadTableValue<Wave>, false).get()));
  ByteReader bytes(line.file == "-" ? BorrowDescriptor(0, "standard input") : OpenFile(line.file), line.file);
  return WithContext(line.file, [&] {
    if (bytes.Peek() == ByteReader::kEnd) Fail("the file is empty");
    return ReadWave(bytes);
  });
}

struct Range {
  int64_t begin;
  int32_t length;
};

Range RangeOf(Segment segment, int32_t rate, int64_t length) {
  const double seconds = static_cast<double>(length) / rate;
  const double end = segment.end < 0 ? seconds : std::min(segment.end, seconds);
  const int64_t first = std::llround(std::min(segment.begin, seconds) * rate);
  const int64_t count = std::llround(end * rate) - first;
  if (count <= 0 || segment.end > seconds + kMostOvershoot) {
    Fail("its segment from {:g} to {:g} s goes past the end of the recording, at {:g} s", segment.begin, segment.end,
         seconds);
  }
  if (count > INT32_MAX) Fail("its segment has more than {} samples", INT32_MAX);
  return {first, static_cast<int32_t>(count)};
}

// Nothing if the file is of any unusual kind, which the reader of whole files will then explain or get around.
std::optional<Wave> SeekSegment(const std::string& path, Segment segment) {
  if (!DiskFile::IsRegular(path)) return std::nullopt;
  try {
    NoiseCounters unused;
    DiskFile disk(path, unused);
    SoundFile file(disk.size(),
                   [&](int64_t offset, std::span<char> out) { disk.Read(offset, std::as_writable_bytes(out)); });
    if (!file.seeks_exactly() || file.length() <= 0) return std::nullopt;
    const Range range = RangeOf(segment, file.sample_rate(), file.length());
    Matrix interleaved(range.length, file.channels());
    file.Seek(range.begin);
    if (file.Read(interleaved.values()) != range.length) return std::nullopt;
    Wave wave{file.sample_rate(), Matrix(file.channels(), range.length)};
    for (int32_t channel = 0; channel < wave.channels(); ++channel) {
      for (int32_t i = 0; i < range.length; ++i) wave.samples(channel, i) = interleaved(i, channel);
    }
    return wave;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

Wave UtteranceReader::ReadAudio(const Utterance& utterance) {
  if (!utterance.segment) return ReadWhole(utterance.audio);
  if (kept_file_ != utterance.audio.file) {
    if (std::optional<Wave> wave = SeekSegment(utterance.audio.file, *utterance.segment)) return std::move(*wave);
    kept_ = ReadWhole(utterance.audio);
    kept_file_ = utterance.audio.file;
  }
  const Range range = RangeOf(*utterance.segment, kept_.sample_rate, kept_.length());
  Wave wave{kept_.sample_rate, Matrix(kept_.channels(), range.length)};
  for (int32_t channel = 0; channel < wave.channels(); ++channel) {
    std::copy_n(kept_.samples.Row(channel).begin() + range.begin, range.length, wave.samples.Row(channel).begin());
  }
  return wave;
}

Matrix UtteranceReader::ReadFeatures(const Utterance& utterance) {
  if (utterance.features.file.empty()) Fail("it is not in feats.scp");
  return std::move(*static_cast<Matrix*>(LoadScriptValue(utterance.features, ReadTableValue<Matrix>, false).get()));
}

}  // namespace doppio
