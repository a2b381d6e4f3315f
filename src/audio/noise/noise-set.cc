#include "audio/noise/noise-set.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "audio/noise/pack.h"
#include "audio/sound-file.h"
#include "audio/wave.h"
#include "base/log.h"
#include "base/text.h"
#include "io/script.h"
#include "io/specifier.h"

namespace doppio::audio {
namespace {

// Sample i of channel c is at samples[i * sample_step + c * channel_step].
struct ChannelLayout {
  int32_t channels;
  int64_t sample_step;
  int64_t channel_step;
};

void Downmix(const float* samples, ChannelLayout layout, int32_t channel, std::span<float> out) {
  if (channel >= layout.channels)
    Fail("it has {} channels, counted from 0, but `noise_channel`={}", layout.channels, channel);
  const int32_t count = channel < 0 ? layout.channels : 1;
  samples += std::max(channel, 0) * layout.channel_step;
  for (float& mixed : out) {
    float sum = 0;
    for (int32_t c = 0; c < count; ++c) sum += samples[c * layout.channel_step];
    mixed = sum / static_cast<float>(count);
    samples += layout.sample_step;
  }
}

Vector Downmix(const Wave& wave, int32_t channel) {
  Vector mono(wave.length());
  Downmix(wave.samples.data(), {wave.channels(), 1, wave.length()}, channel, mono);
  return mono;
}

class DecodedClip final : public Clip {
 public:
  DecodedClip(const Wave& wave, int32_t channel)
      : Clip(wave.sample_rate, wave.length()), samples_(Downmix(wave, channel)) {}

  void Read(int64_t start, std::span<float> out) override { std::copy_n(&samples_[start], out.size(), out.data()); }

 private:
  Vector samples_;
};

// An audio file, or a WAV entry of an archive, that is read in large pieces however little libsndfile asks for.
class AudioOnDisk {
 public:
  AudioOnDisk(const io::FileOffset& place, NoiseCounters& counters)
      : file_(place.path, counters),
        base_(static_cast<int64_t>(place.offset)),
        size_(std::max<int64_t>(0, file_.size() - base_)) {
    Fill(0, kHeadSize);
    CheckAudioSignature(buffer_);
    if (uint32_t riff_size = 0; base_ > 0 && buffer_.starts_with("RIFF") && buffer_.size() >= 8) {
      std::memcpy(&riff_size, &buffer_[4], sizeof riff_size);
      size_ = std::min(size_, int64_t{riff_size} + 8);
    }
    sound_.emplace(size_, [this](int64_t offset, std::span<char> out) { ReadBuffered(offset, out); });
  }

  SoundFile& sound() { return *sound_; }

 private:
  static constexpr int64_t kHeadSize = 1 << 12;
  static constexpr int64_t kReadSize = 1 << 16;

  void Fill(int64_t offset, int64_t count) {
    buffer_.resize(std::min(count, size_ - offset));
    buffer_offset_ = offset;
    file_.Read(base_ + offset, std::as_writable_bytes(std::span(buffer_)));
  }

  void ReadBuffered(int64_t offset, std::span<char> out) {
    while (!out.empty()) {
      if (offset < buffer_offset_ || offset >= buffer_offset_ + std::ssize(buffer_)) Fill(offset, kReadSize);
      const size_t count = buffer_.copy(out.data(), out.size(), offset - buffer_offset_);
      out = out.subspan(count);
      offset += static_cast<int64_t>(count);
    }
  }

  DiskFile file_;
  int64_t base_;
  int64_t size_;
  std::string buffer_;
  int64_t buffer_offset_ = 0;
  std::optional<SoundFile> sound_;
};

// Decodes only what is read.
class SeekingClip final : public Clip {
 public:
  SeekingClip(std::unique_ptr<AudioOnDisk> audio, int32_t channel, std::string name)
      : Clip(audio->sound().sample_rate(), audio->sound().length()),
        audio_(std::move(audio)),
        channel_(channel),
        name_(std::move(name)) {}

  void Read(int64_t start, std::span<float> out) override {
    WithContext(name_, [&] {
      SoundFile& sound = audio_->sound();
      if (start != position_) sound.Seek(start);
      position_ = start + std::ssize(out);
      const bool as_it_is = sound.channels() == 1 && channel_ <= 0;
      if (!as_it_is) interleaved_.resize(out.size() * sound.channels());
      if (sound.Read(as_it_is ? out : interleaved_) != std::ssize(out)) {
        Fail("the audio is truncated or damaged before sample {}", position_);
      }
      if (!as_it_is) Downmix(interleaved_.data(), {sound.channels(), sound.channels(), 1}, channel_, out);
    });
  }

 private:
  std::unique_ptr<AudioOnDisk> audio_;
  int32_t channel_;
  std::string name_;
  int64_t position_ = 0;
  Vector interleaved_;
};

class ScriptSet final : public NoiseSet {
 public:
  ScriptSet(const io::Rspecifier& specifier, int32_t channel, NoiseCounters& counters)
      : channel_(channel), counters_(counters) {
    io::ScriptReader script(specifier.rxfilename, specifier.permissive);
    for (io::ScriptLine line; script.Next(line);) {
      try {  // A missing file is reported now, and not at the draw that happens to choose it.
        if (specifier.permissive || !(line.file.ends_with('|') || FindOnDisk(line))) OpenLine(line);
        keys_.push_back(line.key);
        lines_.push_back(line);
      } catch (const Error& error) {
        if (!specifier.permissive) throw;
        Warn("Skipping {}", error.what());
      }
    }
  }

  std::unique_ptr<Clip> OpenClip(int32_t index) override { return OpenLine(lines_[index]); }

 private:
  static std::optional<io::FileOffset> FindOnDisk(const io::ScriptLine& line) {
    io::FileOffset place = io::SplitOffset(line.file).value_or(io::FileOffset{line.file, 0});
    return DiskFile::IsRegular(place.path) ? std::optional(std::move(place)) : std::nullopt;
  }

  // Null for what must be decoded whole: pipes, lossy codecs, and headers that only ReadWave can mend or explain.
  std::unique_ptr<AudioOnDisk> OpenForSeeking(const io::ScriptLine& line) {
    const std::optional<io::FileOffset> place = FindOnDisk(line);
    if (!place) return nullptr;
    try {
      auto audio = std::make_unique<AudioOnDisk>(*place, counters_);
      return audio->sound().seeks_exactly() && audio->sound().length() > 0 ? std::move(audio) : nullptr;
    } catch (const Error&) {
      return nullptr;
    }
  }

  std::unique_ptr<Clip> OpenLine(const io::ScriptLine& line) {
    ++counters_.decodes;
    const std::string name = fmt::format("{}: key '{}'", line.location, Printable(line.key));
    if (auto audio = OpenForSeeking(line)) return std::make_unique<SeekingClip>(std::move(audio), channel_, name);
    const auto whole = std::static_pointer_cast<CountedWave>(io::LoadScriptValue(line, CountedWave::Read, false));
    counters_.bytes_read += whole->bytes;
    return WithContext(name, [&] { return std::make_unique<DecodedClip>(whole->wave, channel_); });
  }

  struct CountedWave {
    Wave wave;
    int64_t bytes;

    static io::table_core::Value Read(ByteReader& input, std::string_view range) {
      if (!range.empty()) io::table_core::RefuseRange(range);
      const uint64_t start = input.offset();
      return std::make_shared<CountedWave>(CountedWave{ReadWave(input), static_cast<int64_t>(input.offset() - start)});
    }
  };

  int32_t channel_;
  NoiseCounters& counters_;
  std::vector<io::ScriptLine> lines_;
};

// An archive can be read only once and in order, so its audio goes to a temporary file, as floats.
class ArchiveSet final : public NoiseSet {
 public:
  ArchiveSet(const std::string& rspecifier, int32_t channel, NoiseCounters& counters) : spool_(counters) {
    for (const io::TableEntry<Wave>& entry : io::TableReader<Wave>(rspecifier)) {
      ++counters.decodes;
      keys_.push_back(entry.key);
      clips_.emplace_back(spool_, entry.value);
      const Vector mono = WithContext("noise", entry.key, [&] { return Downmix(entry.value, channel); });
      spool_.Append(std::as_bytes(std::span(mono)));
    }
  }

  std::unique_ptr<Clip> OpenClip(int32_t index) override { return std::make_unique<SpooledClip>(clips_[index]); }

 private:
  class SpooledClip final : public Clip {
   public:
    SpooledClip(DiskFile& spool, const Wave& wave)
        : Clip(wave.sample_rate, wave.length()), spool_(spool), offset_(spool.size()) {}

    void Read(int64_t start, std::span<float> out) override {
      spool_.Read(offset_ + start * int64_t{sizeof(float)}, std::as_writable_bytes(out));
    }

   private:
    DiskFile& spool_;
    int64_t offset_;
  };

  DiskFile spool_;
  std::vector<SpooledClip> clips_;
};

}  // namespace

std::unique_ptr<NoiseSet> NoiseSet::Open(const std::string& source, int32_t channel, NoiseCounters& counters) {
  std::unique_ptr<NoiseSet> set;
  if (!io::IsTableSpecifier(source)) {
    if (channel > 0)
      Fail(ErrorKind::kBadSetting, "`noise_channel`={}, but the pack {} has only one; choose it when packing", channel,
           source);
    set = OpenNoisePack(source, counters);
  } else if (const io::Rspecifier specifier(source); specifier.is_script) {
    set = std::make_unique<ScriptSet>(specifier, channel, counters);
  } else {
    set = std::make_unique<ArchiveSet>(source, channel, counters);
  }
  if (set->keys().empty()) Fail("{}: the list of noise is empty", source);
  return set;
}

}  // namespace doppio::audio
