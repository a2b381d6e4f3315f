#include "fit/data/conditions.h"

#include <algorithm>

#include "audio/scene/channels.h"
#include "audio/scene/shaping.h"
#include "audio/scene/sounds.h"
#include "base/error.h"
#include "data/corpus-layouts.h"
#include "io/folders.h"

namespace doppio::fit {
namespace {

std::unique_ptr<audio::NoiseBank> OpenRecordings(const std::string& source, float cache_mb, int32_t channel,
                                                 bool resuming) {
  if (source.empty()) return nullptr;
  const audio::NoiseBankOptions options{.cache_mb = cache_mb, .noise_channel = channel, .look_first = !resuming};
  if (!io::IsFolder(source)) return std::make_unique<audio::NoiseBank>(options, source, RandomStream());
  return std::make_unique<audio::NoiseBank>(options, data::ListRecordings(source), RandomStream());
}

}  // namespace

// A room's channels are the responses at different places, and their mix would be none of them.
Conditions::Conditions(const AugmentOptions& options, int32_t sample_rate, Losses& losses, bool resuming)
    : options_(options),
      rate_(sample_rate),
      losses_(losses),
      noises_(OpenRecordings(options.noise, 1024, -1, resuming)),
      rooms_(OpenRecordings(options.rooms, 256, 0, resuming)) {
  if (!noises_) return;
  mixer_ = std::make_unique<audio::NoiseMixer>(
      audio::NoiseMixOptions{.min_snr = options.min_snr,
                             .max_snr = options.max_snr,
                             .probability = options.noise_probability,
                             .on_unreadable = [&losses](const Error& error) { losses.LoseNoise(error); }},
      *noises_);
}

// Returns whether all could be read.
bool Conditions::Probe(audio::NoiseBank& bank, const std::string& name, double least_power, Digest& digest) const {
  constexpr int kProbes = 32;
  Random random(0);
  int unreadable = 0;
  bool audible = false;
  for (int i = 0; i < kProbes; ++i) {
    try {
      const audio::DrawnClip drawn = bank.Draw(rate_, random);
      digest.Add(bank.key(drawn)).Add(fmt::format("{:.4g}", bank.MeanSquare(drawn)));
      audible |= bank.MeanSquare(drawn) > least_power;
    } catch (const Error& error) {
      if (4 * ++unreadable > 3 * kProbes) throw;
      losses_.LoseNoise(error);
    }
  }
  if (!audible) Fail("{} is silent, in all {} recordings that were drawn", name, kProbes - unreadable);
  return unreadable == 0;
}

std::optional<Digest> Conditions::RecordingsDigest() const {
  constexpr double kAboveDither = 0.3;
  Digest digest;
  const bool all_noises = !noises_ || Probe(*noises_, options_.noise + ": the noise", kAboveDither, digest);
  const bool all_rooms = !rooms_ || Probe(*rooms_, options_.rooms + ": the response", 0, digest);
  return all_noises && all_rooms ? std::optional(digest) : std::nullopt;
}

// With digital silence, or with faint noise.
void Conditions::Pad(const Augmentation& drawn, audio::Wave& wave) const {
  Random random(drawn.random.Fork("padding"));
  const float speech = audio::LevelOf(wave.samples.values());
  Vector padded;
  const auto extend = [&](int32_t length) {
    Vector filling = audio::MakeUpHiss(rate_, length, random);
    audio::SetLevel(random.Chance(0.5) ? 0 : speech * audio::GainOf(audio::DrawBetween(-60, -25, random)), filling);
    padded.insert(padded.end(), filling.begin(), filling.end());
  };
  extend(drawn.padding[0]);
  padded.insert(padded.end(), wave.samples.values().begin(), wave.samples.values().end());
  extend(drawn.padding[1]);
  const auto length = static_cast<int32_t>(padded.size());
  wave.samples = Matrix(1, length, std::move(padded));
}

// A new sound every two seconds or so, up to as loud as the speech was.
void Conditions::RemoveSpeech(Random random, std::span<float> samples) const {
  const float speech = audio::LevelOf(samples);
  while (!samples.empty()) {
    const int64_t length = std::min<int64_t>(std::ssize(samples), random.Integer(rate_, 3 * rate_));
    audio::Wave sound{rate_, Matrix(1, static_cast<int32_t>(length), audio::MakeUpNoise(rate_, length, random))};
    if (mixer_ && random.Chance(options_.noise_probability)) mixer_->Replace(random, sound);
    audio::SetLevel(random.Chance(0.1) ? 0 : speech * audio::GainOf(-30 * random.Uniform()), sound.samples.values());
    std::copy_n(sound.samples.data(), length, samples.begin());
    samples = samples.subspan(length);
  }
}

// Half are made up even where there are real ones, since a collection has few. What follows the first 1.5 s of a real
// one is mostly its noise.
std::string Conditions::PutInRoom(Random random, std::span<float> samples) const {
  constexpr int64_t kLongest = 20;  // Seconds that may hold the direct sound.
  if (rooms_ && random.Chance(0.5)) {
    try {
      const audio::DrawnClip drawn = rooms_->Draw(rate_, random);
      Vector room(std::min(drawn.clip->length(), kLongest * rate_));
      drawn.clip->Read(0, room);
      const int64_t direct =
          std::max_element(room.begin(), room.end(), [](float a, float b) { return a * a < b * b; }) - room.begin();
      if (room[direct] != 0) {
        room.resize(std::min(std::ssize(room), direct + 3 * rate_ / 2));
        audio::Reverberate(std::span(room).subspan(std::max<int64_t>(0, direct - rate_ / 100)), samples);
        return "room " + rooms_->key(drawn);
      }
    } catch (const Error& error) {
      losses_.LoseNoise(error);
    }
  }
  audio::Reverberate(audio::MakeUpRoom(rate_, options_.max_reverberation, random), samples);
  return "a room";
}

std::string Conditions::AddNoise(RandomStream stream, float speech_level, audio::Wave& wave) const {
  if (const auto added = mixer_ ? mixer_->Mix(stream, wave) : std::vector<audio::AddedNoise>(); !added.empty())
    return fmt::format("noise {} at {:.0f} dB", added[0].key, added[0].snr);
  Random random(stream.Fork("made up"));
  if (!random.Chance(options_.ShareOf(options_.generated_noise))) return "";
  const float snr = audio::DrawBetween(options_.min_snr, options_.max_snr, random);
  audio::AddSamples(speech_level * audio::GainOf(-snr), audio::MakeUpNoise(rate_, wave.length(), random).data(),
                    wave.samples.values());
  return fmt::format("noise at {:.0f} dB", snr);
}

std::vector<std::string> Conditions::Apply(const Augmentation& drawn, audio::Wave& wave) const {
  constexpr float kMicrophoneColour = 9;  // In decibels.
  std::vector<std::string> done;
  const auto under = [&](const char* name, float probability, const auto& act) {
    Random random(drawn.random.Fork(name));
    if (random.Chance(options_.ShareOf(probability))) done.emplace_back(act(random));
  };
  const float level = audio::LevelOf(wave.samples.values());
  if (drawn.speechless) {
    RemoveSpeech(Random(drawn.random.Fork("speechless")), wave.samples.values());
    done.emplace_back("no speech");
  }
  if (drawn.padding[0] + drawn.padding[1] > 0) {
    Pad(drawn, wave);
    done.emplace_back("padded");
  }
  const std::span<float> samples = wave.samples.values();
  under("room", options_.room, [&](Random& random) { return PutInRoom(random, samples); });
  if (!drawn.speechless) done.push_back(AddNoise(drawn.random.Fork("noise"), level, wave));
  under("microphone", options_.microphone, [&](Random& random) {
    audio::Colour(rate_, kMicrophoneColour, random, samples);
    return "another microphone";
  });
  under("telephone", options_.telephone, [&](Random& random) {
    audio::PassThroughTelephone(rate_, random, samples);
    return "by telephone";
  });
  std::erase(done, "");
  return done;
}

}  // namespace doppio::fit
