#include "data/utterance-reader.h"

#include <algorithm>

#include "audio/disk-file.h"
#include "audio/sound-file.h"
#include "base/error.h"
#include "data/spool.h"
#include "io/finite.h"

namespace doppio::data {
namespace {

audio::Wave ReadWhole(const io::ScriptLine& line) {
  if (!line.location.empty())
    return std::move(
        *static_cast<audio::Wave*>(io::LoadScriptValue(line, io::ReadTableValue<audio::Wave>, false).get()));
  ByteReader bytes(line.file == "-" ? BorrowDescriptor(0, "standard input") : OpenFile(line.file), line.file);
  return WithContext(line.file, [&] { return audio::ReadWave(bytes); });
}

// Nothing if the file is of any unusual kind, which the reader of whole files will then explain or get around.
std::optional<audio::Wave> SeekSegment(const std::string& path, audio::Segment segment) {
  if (!audio::DiskFile::IsRegular(path)) return std::nullopt;
  try {
    ByteReader bytes(OpenFile(path), path);
    audio::SoundFile file(bytes);
    if (!file.seeks_exactly() || segment.channel >= file.channels()) return std::nullopt;
    const audio::SampleRange range = audio::RangeOf(segment, file.sample_rate(), file.length());
    Vector samples(static_cast<size_t>(range.length) * file.channels());
    file.Seek(range.begin);
    if (file.Read(samples) != range.length) return std::nullopt;
    audio::Wave wave = audio::Deinterleave(std::move(samples), file.sample_rate(), file.channels());
    if (segment.channel < 0) return wave;
    return audio::CutSegment(wave, {.channel = segment.channel});
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

audio::Wave UtteranceReader::ReadAudio(const Utterance& utterance) {
  audio::Wave wave = ReadWhatIsThere(utterance);
  WithContext(utterance.audio.file, [&] { audio::CheckIsWhole(wave); });
  return wave;
}

audio::Wave UtteranceReader::ReadWhatIsThere(const Utterance& utterance) {
  if (!utterance.segment) return ReadWhole(utterance.audio);
  const std::string& file = utterance.audio.file;
  if (kept_file_ == file) return audio::CutSegment(kept_, *utterance.segment);
  const bool spooled = utterance.spool && utterance.spool->Knows(file);
  if (std::optional<audio::Wave> wave = spooled ? std::nullopt : SeekSegment(file, *utterance.segment))
    return std::move(*wave);
  const auto decode = [&]() -> const audio::Wave& {
    kept_ = ReadWhole(utterance.audio);
    kept_file_ = file;
    return kept_;
  };
  return utterance.spool ? utterance.spool->Read(file, *utterance.segment, decode)
                         : audio::CutSegment(decode(), *utterance.segment);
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
