#include "data/utterance-reader.h"

#include <algorithm>

#include "audio/disk-file.h"
#include "audio/sound-file.h"
#include "base/error.h"
#include "io/finite.h"

namespace doppio::data {
namespace {

audio::Wave ReadWhole(const io::ScriptLine& line) {
  if (!line.location.empty())
    return std::move(
        *static_cast<audio::Wave*>(io::LoadScriptValue(line, io::ReadTableValue<audio::Wave>, false).get()));
  ByteReader bytes(line.file == "-" ? BorrowDescriptor(0, "standard input") : OpenFile(line.file), line.file);
  return WithContext(line.file, [&] {
    if (bytes.Peek() == ByteReader::kEnd) Fail("the file is empty");
    return audio::ReadWave(bytes);
  });
}

// Nothing if the file is of any unusual kind, which the reader of whole files will then explain or get around.
std::optional<audio::Wave> SeekSegment(const std::string& path, audio::Segment segment) {
  if (!audio::DiskFile::IsRegular(path)) return std::nullopt;
  try {
    audio::NoiseCounters unused;
    audio::DiskFile disk(path, unused);
    audio::SoundFile file(disk.size(),
                          [&](int64_t offset, std::span<char> out) { disk.Read(offset, std::as_writable_bytes(out)); });
    if (!file.seeks_exactly() || file.length() <= 0 || segment.channel >= file.channels()) return std::nullopt;
    const audio::SampleRange range = audio::RangeOf(segment, file.sample_rate(), file.length());
    Matrix interleaved(range.length, file.channels());
    file.Seek(range.begin);
    if (file.Read(interleaved.values()) != range.length) return std::nullopt;
    audio::Wave wave{file.sample_rate(), Matrix(segment.channel < 0 ? file.channels() : 1, range.length)};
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

audio::Wave UtteranceReader::ReadAudio(const Utterance& utterance) {
  if (!utterance.segment) return ReadWhole(utterance.audio);
  if (kept_file_ != utterance.audio.file) {
    if (std::optional<audio::Wave> wave = SeekSegment(utterance.audio.file, *utterance.segment))
      return std::move(*wave);
    kept_ = ReadWhole(utterance.audio);
    kept_file_ = utterance.audio.file;
  }
  return audio::CutSegment(kept_, *utterance.segment);
}

Matrix UtteranceReader::ReadStored(const Utterance& utterance) {
  if (utterance.features.file.empty()) Fail("it is not in feats.scp");
  Matrix features = std::move(
      *static_cast<Matrix*>(io::LoadScriptValue(utterance.features, io::ReadTableValue<Matrix>, false).get()));
  CheckFinite(features);
  return features;
}

Matrix UtteranceReader::ReadFeatures(const Utterance& utterance, const feat::FrontEnd& front_end) {
  if (!UsesAudio(utterance, front_end)) return ReadStored(utterance);
  return front_end.Extract(front_end.Convert(ReadAudio(utterance)).samples.values());
}

}  // namespace doppio::data
