#include "data/utterance-reader.h"

#include <algorithm>

#include "audio/disk-file.h"
#include "audio/sound-file.h"
#include "base/error.h"
#include "io/finite.h"

namespace doppio {
namespace {

Wave ReadWhole(const ScriptLine& line) {
  if (!line.location.empty())
    return std::move(*static_cast<Wave*>(LoadScriptValue(line, ReadTableValue<Wave>, false).get()));
  ByteReader bytes(line.file == "-" ? BorrowDescriptor(0, "standard input") : OpenFile(line.file), line.file);
  return WithContext(line.file, [&] {
    if (bytes.Peek() == ByteReader::kEnd) Fail("the file is empty");
    return ReadWave(bytes);
  });
}

// Nothing if the file is of any unusual kind, which the reader of whole files will then explain or get around.
std::optional<Wave> SeekSegment(const std::string& path, Segment segment) {
  if (!DiskFile::IsRegular(path)) return std::nullopt;
  try {
    NoiseCounters unused;
    DiskFile disk(path, unused);
    SoundFile file(disk.size(),
                   [&](int64_t offset, std::span<char> out) { disk.Read(offset, std::as_writable_bytes(out)); });
    if (!file.seeks_exactly() || file.length() <= 0 || segment.channel >= file.channels()) return std::nullopt;
    const SampleRange range = RangeOf(segment, file.sample_rate(), file.length());
    Matrix interleaved(range.length, file.channels());
    file.Seek(range.begin);
    if (file.Read(interleaved.values()) != range.length) return std::nullopt;
    Wave wave{file.sample_rate(), Matrix(segment.channel < 0 ? file.channels() : 1, range.length)};
    for (int32_t row = 0; row < wave.channels(); ++row) {
      const int32_t channel = std::max(segment.channel, 0) + row;
      for (int32_t i = 0; i < range.length; ++i) wave.samples(row, i) = interleaved(i, channel);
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
  return CutSegment(kept_, *utterance.segment);
}

Matrix UtteranceReader::ReadStored(const Utterance& utterance) {
  if (utterance.features.file.empty()) Fail("it is not in feats.scp");
  Matrix features =
      std::move(*static_cast<Matrix*>(LoadScriptValue(utterance.features, ReadTableValue<Matrix>, false).get()));
  CheckFinite(features);
  return features;
}

Matrix UtteranceReader::ReadFeatures(const Utterance& utterance, const FrontEnd& front_end) {
  if (!UsesAudio(utterance, front_end)) return ReadStored(utterance);
  return front_end.Extract(front_end.Convert(ReadAudio(utterance)).samples.values());
}

}  // namespace doppio
