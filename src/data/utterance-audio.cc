#include "data/utterance-audio.h"

#include <algorithm>

#include "audio/sound-file.h"
#include "base/error.h"
#include "base/text.h"
#include "io/file.h"

namespace doppio::data {

UtteranceAudio::UtteranceAudio(const Utterance& utterance, UtteranceReader& reader, RawFormat raw)
    : utterance_(utterance), raw_(raw) {
  if (utterance.segment) source_ = audio::OpenWave(reader.ReadAudio(utterance));
}

audio::Wave UtteranceAudio::ReadBlock() {
  if (utterance_.segment) return source_->Next();
  const std::string& file = utterance_.audio.file;
  const bool direct = utterance_.audio.location.empty();
  if (!bytes_ && direct) bytes_.emplace(file == "-" ? BorrowDescriptor(0, "standard input") : OpenFile(file), file);
  if (!bytes_) bytes_.emplace(OpenInput(file));
  audio::Wave block;
  try {
    WithContext(bytes_->name(), [&] {
      if (!source_ && direct && raw_.sample_rate > 0)
        source_ = audio::OpenRawAudio(*bytes_, raw_.sample_rate, raw_.channels);
      if (!source_ && file == "-" && bytes_->Peek() != ByteReader::kEnd && !audio::HasAudioSignature(bytes_->Peek(4))) {
        Fail(ErrorKind::kBadSetting,
             "standard input has no WAV, FLAC or other known header; for headerless (raw) samples, give their rate "
             "with `raw_rate`");
      }
      if (!source_)
        source_ = audio::OpenAudio(*bytes_, bytes_->offset() == 0 && bytes_->BytesLeft() && file != "-" ? file : "");
      block = source_->Next();
    });
  } catch (const Error&) {
    BlameFailedCommand(*bytes_);
    throw;
  }
  if (block.length() == 0) bytes_->Close();
  return block;
}

audio::Wave UtteranceAudio::Next() {
  const io::ScriptLine& line = utterance_.audio;
  audio::Wave block = line.location.empty()
                          ? ReadBlock()
                          : WithContext(line.location + ": key", Printable(line.key), [&] { return ReadBlock(); });
  sample_rate_ = block.sample_rate;
  done_ += block.length();
  if (block.length() == 0) audio::WarnIfCutShort(utterance_.id, line.file, done_, block.missing_samples);
  return block;
}

double UtteranceAudio::ShareDone() const {
  const int64_t length = source_ ? source_->length() : 0;
  return length > done_ ? static_cast<double>(done_) / static_cast<double>(length) : 0;
}

}  // namespace doppio::data
