#include "audio/noise/noise-set.h"

#include <algorithm>
#include <optional>

#include "audio/downmix.h"
#include "audio/noise/pack.h"
#include "audio/segment.h"
#include "audio/sound-file.h"
#include "audio/wave.h"
#include "base/log.h"
#include "base/text.h"
#include "io/script.h"
#include "io/specifier.h"

namespace doppio::audio {
namespace {

// One channel, or the mix of all. The start of a recording decides on that, so any excerpt is as in the whole.
class ChannelChoice {
 public:
  ChannelChoice(const Wave& start, int32_t channel) : channel_(channel) {
    if (channel >= start.channels())
      Fail("it has {} channels, counted from 0, but `noise_channel`={}", start.channels(), channel);
    if (channel < 0 && start.channels() > 1)
      mixer_.Learn(
          CutSegment(start, {0, std::min<double>(start.seconds(), double{Clip::kPieceSize} / start.sample_rate)}));
  }

  void Apply(Wave wave, std::span<float> out) const {
    if (channel_ < 0) mixer_.Mix(wave);
    std::copy_n(wave.samples.Row(std::max(channel_, 0)).begin(), out.size(), out.begin());
  }

 private:
  int32_t channel_;
  Downmixer mixer_;
};

Vector OneChannel(const Wave& wave, int32_t channel) {
  Vector mono(wave.length());
  ChannelChoice(wave, channel).Apply(wave, mono);
  return mono;
}

class DecodedClip final : public Clip {
 public:
  DecodedClip(const Wave& wave, int32_t channel)
      : Clip(wave.sample_rate, wave.length()), samples_(OneChannel(wave, channel)) {}

  void Read(int64_t start, std::span<float> out) override { std::copy_n(&samples_[start], out.size(), out.data()); }

 private:
  Vector samples_;
};

// An audio file, or a WAV entry of an archive.
struct AudioOnDisk : Pinned {
  AudioOnDisk(const io::FileOffset& place, NoiseCounters& counters)
      : bytes(OpenCounted(place.path, place.offset, counters), place.path, place.offset), sound(bytes) {}

  ByteReader bytes;
  SoundFile sound;
};

// Decodes only what is read.
class SeekingClip final : public Clip {
 public:
  SeekingClip(std::unique_ptr<AudioOnDisk> audio, int32_t channel, std::string name)
      : Clip(audio->sound.sample_rate(), audio->sound.length()), audio_(std::move(audio)), name_(std::move(name)) {
    if (audio_->sound.channels() == 1 && channel <= 0) return;
    WithContext(name_, [&] { choice_.emplace(ReadChannels(0, std::min(length(), kPieceSize)), channel); });
  }

  void Read(int64_t start, std::span<float> out) override {
    WithContext(name_, [&] {
      choice_ ? choice_->Apply(ReadChannels(start, std::ssize(out)), out) : ReadInterleaved(start, out);
    });
  }

 private:
  void ReadInterleaved(int64_t start, std::span<float> out) {
    SoundFile& sound = audio_->sound;
    if (start != position_) sound.Seek(start);
    position_ = start + std::ssize(out) / sound.channels();
    if (start + sound.Read(out) != position_) Fail("the audio is truncated or damaged before sample {}", position_);
  }

  Wave ReadChannels(int64_t start, int64_t count) {
    Vector samples(count * audio_->sound.channels());
    ReadInterleaved(start, samples);
    return Deinterleave(std::move(samples), sample_rate(), audio_->sound.channels());
  }

  std::unique_ptr<AudioOnDisk> audio_;
  std::string name_;
  std::optional<ChannelChoice> choice_;  // Nothing for one channel.
  int64_t position_ = 0;
};

class ScriptSet final : public NoiseSet {
 public:
  ScriptSet(const io::Rspecifier& specifier, int32_t channel, NoiseCounters& counters, bool look_first)
      : channel_(channel), counters_(counters) {
    io::ScriptReader script(specifier.rxfilename, specifier.permissive);
    for (io::ScriptLine line; script.Next(line);) {
      try {
        if (specifier.permissive || (look_first && !line.file.ends_with('|') && !FindOnDisk(line))) OpenLine(line);
        keys_.push_back(line.key);
        lines_.push_back(line);
      } catch (const Error& error) {
        if (!specifier.permissive) throw;
        Warn("Skipping {}", error.what());
      }
    }
  }

  ScriptSet(std::vector<io::ScriptLine> files, int32_t channel, NoiseCounters& counters)
      : channel_(channel), counters_(counters), lines_(std::move(files)) {
    for (const io::ScriptLine& line : lines_) keys_.push_back(line.key);
  }

  std::unique_ptr<Clip> OpenClip(int32_t index) override { return OpenLine(lines_[index]); }

 private:
  static std::optional<io::FileOffset> FindOnDisk(const io::ScriptLine& line) {
    io::FileOffset place = io::SplitOffset(line.file).value_or(io::FileOffset{line.file, 0});
    return DiskFile::IsRegular(place.path) ? std::optional(std::move(place)) : std::nullopt;
  }

  // Null for what must be decoded whole: pipes, lossy codecs, and faulty files, which ReadWave explains.
  std::unique_ptr<AudioOnDisk> OpenForSeeking(const io::ScriptLine& line) {
    const std::optional<io::FileOffset> place = FindOnDisk(line);
    if (!place) return nullptr;
    try {
      auto audio = std::make_unique<AudioOnDisk>(*place, counters_);
      return audio->sound.seeks_exactly() ? std::move(audio) : nullptr;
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
      const Vector mono = WithContext("noise", entry.key, [&] { return OneChannel(entry.value, channel); });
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

std::unique_ptr<NoiseSet> NoiseSet::Open(std::vector<io::ScriptLine> files, int32_t channel, NoiseCounters& counters) {
  return std::make_unique<ScriptSet>(std::move(files), channel, counters);
}

std::unique_ptr<NoiseSet> NoiseSet::Open(const std::string& source, int32_t channel, NoiseCounters& counters,
                                         bool look_first) {
  std::unique_ptr<NoiseSet> set;
  if (!io::IsTableSpecifier(source)) {
    if (channel > 0)
      Fail(ErrorKind::kBadSetting, "`noise_channel`={}, but the pack {} has only one; choose it when packing", channel,
           source);
    set = OpenNoisePack(source, counters);
  } else if (const io::Rspecifier specifier(source); specifier.is_script) {
    set = std::make_unique<ScriptSet>(specifier, channel, counters, look_first);
  } else {
    set = std::make_unique<ArchiveSet>(source, channel, counters);
  }
  if (set->keys().empty()) Fail("{}: the list of noise is empty", source);
  return set;
}

}  // namespace doppio::audio
