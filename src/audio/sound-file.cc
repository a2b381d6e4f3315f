#include "audio/sound-file.h"

#include <sndfile.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <exception>
#include <mutex>

#include "audio/samples.h"
#include "base/error.h"
#include "base/foreign-content.h"
#include "base/text.h"
#include "base/utf8.h"
#include "io/finite.h"

namespace doppio::audio {
namespace {

constexpr std::array kSignatures{"RIFF", "RIFX", "RF64", "riff", "fLaC", "OggS", "FORM", ".snd", "caff", "ID3"};
constexpr float kFullScale = 32768;
constexpr int kHighestRate = 10'000'000;
constexpr std::string_view kSoxPipe = "convert it with a pipe such as 'sox FILE -t wav -e signed -b 16 - |'";

bool IsPlainSampleType(int format) {
  constexpr std::array kTypes{SF_FORMAT_PCM_S8, SF_FORMAT_PCM_U8, SF_FORMAT_PCM_16, SF_FORMAT_PCM_24, SF_FORMAT_PCM_32,
                              SF_FORMAT_FLOAT,  SF_FORMAT_DOUBLE, SF_FORMAT_ULAW,   SF_FORMAT_ALAW};
  return std::find(kTypes.begin(), kTypes.end(), format & SF_FORMAT_SUBMASK) != kTypes.end();
}

// Block codecs in WAV pad their last block, so the length of the audio would depend on the decoder.
void RefuseBlockCodecs(int format) {
  const int container = format & SF_FORMAT_TYPEMASK;
  if (IsPlainSampleType(format) || (container != SF_FORMAT_WAV && container != SF_FORMAT_WAVEX)) return;
  SF_FORMAT_INFO codec{format & SF_FORMAT_SUBMASK};
  sf_command(nullptr, SFC_GET_FORMAT_INFO, &codec, sizeof codec);
  Fail("the audio is coded as {}; {}", codec.name != nullptr ? codec.name : "ADPCM or the like", kSoxPipe);
}

// The last character may be cut.
bool LooksLikeText(std::string_view line) {
  constexpr size_t kLongestCut = 3;
  while (CharacterLength(line) > 0 && (static_cast<unsigned char>(line[0]) >= ' ' || line[0] == '\t')) {
    line.remove_prefix(CharacterLength(line));
  }
  return line.empty() || (line.size() <= kLongestCut && static_cast<unsigned char>(line[0]) >= 0xC2);
}

}  // namespace

bool HasAudioSignature(std::string_view start) {
  return std::any_of(kSignatures.begin(), kSignatures.end(),
                     [&](std::string_view magic) { return start.starts_with(magic); });
}

void CheckAudioSignature(std::string_view start) {
  if (HasAudioSignature(start)) return;
  for (const std::string_view magic : kSignatures) {
    if (!start.empty() && magic.starts_with(start)) Fail("the audio is truncated inside its header");
  }
  if (start.empty()) Fail("the file is empty");
  if (start.starts_with("NIST_1A")) Fail("this is a NIST SPHERE file; convert it with 'sph2pipe -f wav -p FILE |'");
  if (start.starts_with(std::string_view("\0B", 2))) Fail("expected audio, found a Kaldi object such as features");
  if (!start.starts_with("\xFF\xFE") && !start.starts_with("\xFE\xFF")) RefuseForeignContent(start);  // Samples near 0
  const std::string_view line = start.substr(0, start.find_first_of("\r\n"));
  if (line.size() > 4 && LooksLikeText(line)) {
    Fail("expected audio, found the text '{}'; a list of audio files is read with 'scp:'", Printable(line));
  }
  Fail(
      "there is no WAV, FLAC or other known header; convert headerless (raw) samples with a pipe such as "
      "'sox -t raw -r 16000 -e signed -b 16 FILE -t wav - |', and other formats with 'ffmpeg -i FILE -f wav - |'");
}

struct SoundFile::State {
  int64_t size;
  ReadAt read_at;
  int64_t position = 0;
  std::exception_ptr failure;  // It must not unwind through C.
  std::vector<int16_t> narrow;
  SF_INFO info{};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file{nullptr, sf_close};

  static State& Of(void* state) { return *static_cast<State*>(state); }

  static sf_count_t Size(void* state) { return Of(state).size; }
  static sf_count_t Tell(void* state) { return Of(state).position; }

  static sf_count_t Move(sf_count_t offset, int whence, void* self) {
    State& state = Of(self);
    const int64_t base = whence == SEEK_SET ? 0 : (whence == SEEK_CUR ? state.position : state.size);
    return state.position = std::max<int64_t>(0, base + offset);
  }

  static sf_count_t Fetch(void* out, sf_count_t count, void* self) {
    State& state = Of(self);
    count = std::min(count, state.size - state.position);
    if (count <= 0) return 0;
    try {
      state.read_at(state.position, {static_cast<char*>(out), static_cast<size_t>(count)});
    } catch (...) {
      state.failure = std::current_exception();
      return 0;
    }
    state.position += count;
    return count;
  }

  void RethrowFailure() const {
    if (failure) std::rethrow_exception(failure);
  }
};

SoundFile::SoundFile(int64_t size, ReadAt read_at) : state_(std::make_unique<State>(State{size, std::move(read_at)})) {
  SF_VIRTUAL_IO callbacks{State::Size, State::Move, State::Fetch, nullptr, State::Tell};
  static std::mutex opening;  // libsndfile keeps the reason why an opening failed in a global.
  const std::lock_guard lock(opening);
  state_->file.reset(sf_open_virtual(&callbacks, SFM_READ, &state_->info, state_.get()));
  state_->RethrowFailure();
  if (!state_->file) Fail("the audio is damaged or of an unknown kind ({}); {}", sf_strerror(nullptr), kSoxPipe);
  RefuseBlockCodecs(state_->info.format);
  if (sample_rate() > kHighestRate) Fail("the audio is damaged: its sample rate is {} Hz", sample_rate());
}

SoundFile::~SoundFile() = default;

int32_t SoundFile::sample_rate() const { return state_->info.samplerate; }
int32_t SoundFile::channels() const { return state_->info.channels; }
int64_t SoundFile::length() const { return state_->info.frames < SF_COUNT_MAX / 2 ? state_->info.frames : -1; }
bool SoundFile::seeks_exactly() const { return length() >= 0 && IsPlainSampleType(state_->info.format); }

void SoundFile::Seek(int64_t position) {
  const sf_count_t reached = sf_seek(state_->file.get(), position, SEEK_SET);
  state_->RethrowFailure();
  if (reached != position) Fail("the audio is truncated or damaged before sample {}", position);
}

// The usual case, in which libsndfile only has to copy.
int64_t SoundFile::ReadSixteenBits(std::span<float> out) {
  state_->narrow.resize(out.size());
  const sf_count_t count = sf_readf_short(state_->file.get(), state_->narrow.data(), std::ssize(out) / channels());
  state_->RethrowFailure();
  Widen(state_->narrow.data(), out.first(count * channels()));
  return count;
}

int64_t SoundFile::Read(std::span<float> out) {
  if ((state_->info.format & SF_FORMAT_SUBMASK) == SF_FORMAT_PCM_16) return ReadSixteenBits(out);
  const sf_count_t count = sf_readf_float(state_->file.get(), out.data(), std::ssize(out) / channels());
  state_->RethrowFailure();
  out = out.first(count * channels());
#pragma omp simd
  for (size_t i = 0; i < out.size(); ++i) out[i] *= kFullScale;
  if (const std::optional<size_t> bad = FindNonFinite(out)) {
    Fail("the audio has a sample that is {}", std::isnan(out[*bad]) ? "NaN" : "infinite");
  }
  return count;
}

}  // namespace doppio::audio
