#include "support/tones.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <filesystem>
#include <numbers>

#include "base/random.h"
#include "base/text.h"
#include "support/data.h"

namespace doppio::testing {

Spoken SpeakTones(const std::string& sentence, int32_t sample_rate, int64_t seed) {
  Random random(seed);
  Spoken spoken;
  const auto now = [&] { return static_cast<double>(spoken.samples.size()) / sample_rate; };
  const auto sound = [&](double frequency, double seconds) {
    for (const double end = now() + seconds; now() < end;) {
      const double tone = 4000 * std::sin(2 * std::numbers::pi * frequency * now());
      spoken.samples.push_back(std::round(static_cast<float>(tone) + 40 * (random.Uniform() - 0.5F)));
    }
  };
  sound(0, 0.2);
  for (const std::string_view word : SplitWords(sentence)) {
    const double begin = now();
    for (const char letter : word) sound(300 * std::pow(1.7, letter - 'a'), 0.1 + 0.05 * random.Uniform());
    spoken.times.emplace_back(begin, now());
    sound(0, 0.1 + 0.1 * random.Uniform());
  }
  return spoken;
}

void WriteToneCorpus(const Workspace& work, const std::string& name, int32_t count, int64_t seed) {
  constexpr std::array kWords{"bad", "cab", "dec", "ace", "be"};
  std::filesystem::create_directories(work.Path(name));
  Random random(seed);
  std::string script;
  std::string text;
  std::string speakers;
  for (int32_t i = 0; i < count; ++i) {
    std::string sentence;
    for (int32_t words = random.Integer(1, 3); words > 0; --words)
      sentence += fmt::format(" {}", kWords[random.Integer(0, 4)]);
    const std::string id = fmt::format("{}{:02}", name, i);
    const std::string file = fmt::format("{}/{}.wav", name, id);
    work.Write(file, WavBytes(SpeakTones(sentence, 8000, 1000 * seed + i).samples, 8000));
    script += fmt::format("{} {}\n", id, file);
    text += fmt::format("{}{}\n", id, sentence);
    speakers += fmt::format("{} {}-speaker{}\n", id, name, i % 3);
  }
  work.Write(name + "/wav.scp", script);
  work.Write(name + "/text", text);
  work.Write(name + "/utt2spk", speakers);
  work.Write("tiny.xconfig",
             "input name=input\nbatchrenorm-component name=norm\n"
             "relu-batchrenorm-layer name=tdnn1 input=Append(-2,0,2) dim=32\n"
             "tdnnf-layer name=tdnnf2 dim=32 bottleneck-dim=16 time-stride=3 dropout-proportion=0\n"
             "output-layer name=output include-log-softmax=false\n");
}

}  // namespace doppio::testing
