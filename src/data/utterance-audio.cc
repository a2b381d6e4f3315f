#include "data/utterance-audio.h"

#include <algorithm>

#include "audio/sound-file.h"
#include "base/error.h"
#include "base/text.h"
#include "io/archive-pair.h"
#include "io/file.h"

namespace doppio::data {

UtteranceAudio::UtteranceAudio(const Utterance& utterance, UtteranceReader& reader, RawFormat raw)
    : utterance_(utterance), raw_(raw), source_(utterance.source) {
  if (utterance.segment) source_ = audio::OpenWave(reader.ReadAudio(utterance));
}

std::unique_ptr<audio::AudioSource> UtteranceAudio::Open(bool direct) {
  if (direct && raw_.sample_rate > 0) return audio::OpenRawAudio(*bytes_, raw_.sample_rate, raw_.channels);
  try {
    return audio::OpenAudio(*bytes_, direct && !bytes_->CanSeek());
  } catch (const audio::NotAudioError& error) {
    if (!direct) throw;
    if (error.is_text) Fail("expected audio, found text; for a list of files, give a folder that has it as wav.scp");
    Fail(ErrorKind::kBadSetting,
         "there is no WAV, FLAC or other known header; for headerless (raw) samples, give their rate with `raw_rate`");
  }
}

audio::Wave UtteranceAudio::ReadBlock() {
  if (utterance_.segment || utterance_.source) return source_->Next();
  const std::string& file = utterance_.audio.file;
  const bool direct = utterance_.audio.location.empty();
  if (!bytes_ && direct) bytes_.emplace(file == "-" ? BorrowDescriptor(0, "standard input") : OpenFile(file), file);
  if (!bytes_) bytes_.emplace(OpenInput(file));
  audio::Wave block;
  try {
    WithContext(bytes_->name(), [&] {
      if (!source_) source_ = Open(direct);
      block = source_->Next();
      if (block.length() == 0) audio::CheckIsWhole(done_, block.missing_samples, block.sample_rate);
    });
  } catch (const Error&) {
    BlameFailedCommand(*bytes_);
    throw;
  }
  if (done_ == 0 && !direct && utterance_.audio.check) utterance_.audio.check->Verify(utterance_.audio.key, file);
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
  band_.Add(block);
  return block;
}

audio::Wave UtteranceAudio::NextMixed() {
  audio::Wave block = Next();
  mixer_.Follow(block);
  return block;
}

double UtteranceAudio::ShareDone() const {
  const int64_t length = source_ ? source_->length() : 0;
  return length > done_ ? static_cast<double>(done_) / static_cast<double>(length) : 0;
}

}  // namespace doppio::data
