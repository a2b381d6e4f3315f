#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "audio/wave.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/outcomes.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

class NoiseTools : public ::testing::Test {
 protected:
  NoiseTools() {
    std::string script;
    for (const int rate : {8000, 16000, 22050, 44100, 48000}) {
      const Matrix samples(rate > 30000 ? 2 : 1, 12000, SpeechLikeSamples(rate > 30000 ? 24000 : 12000, rate));
      work_.Write(fmt::format("{}.wav", rate), WavBytes(samples, rate));
      script += fmt::format(fmt::runtime(rate == 22050 ? "n{0} cat {0}.wav |\n" : "n{0} {0}.wav\n"), rate);
    }
    work_.Write("noise.scp", script);
    for (int i = 0; i < 40; ++i) {
      speech_[fmt::format("u{:02}", i)] = {16000, Matrix(1, 2000 + 150 * i, SpeechLikeSamples(2000 + 150 * i, i))};
    }
    WriteTable("ark:" + work_.Path("speech.ark"), speech_);
  }

  std::string Mix(std::string_view options, std::string_view noise = "scp:noise.scp") const {
    return work_.Run(fmt::format("wav-add-noise --probability=0.8 {} {} ark:speech.ark ark:-", options, noise)).out;
  }

  Workspace work_;
  std::map<std::string, audio::Wave> speech_;
};

TEST_F(NoiseTools, TheRatioIsWhatWasAskedFor) {
  work_.Write("mixed.ark", Mix("--probability=1 --min-snr=0 --max-snr=40 --write-mix-info=ark,t:info"));
  const auto info = ReadTable<std::vector<std::string>>("ark:" + work_.Path("info"));
  const auto mixed = ReadTable<audio::Wave>("ark:" + work_.Path("mixed.ark"));
  double worst = 0;
  for (const auto& [key, clean] : speech_) {
    const double snr = -20 * std::log10(RelativeError(mixed.at(key).samples, clean.samples));
    worst = Worse(worst, std::abs(snr - std::stod(info.at(key).at(3))));
  }
  EXPECT_LT(worst, 0.05);
  RecordProperty("worst_db", fmt::format("{:.4f}", worst));
}

TEST_F(NoiseTools, OutputDependsOnlyOnSeedEpochAndKey) {
  work_.Run("wav-pack-noise scp:noise.scp pack");
  WriteTable(fmt::format("ark,scp:{},{}", work_.Path("noise.ark"), work_.Path("offsets.scp")),
             ReadTable<audio::Wave>(
                 fmt::format("scp:cd {} && ls *.wav | sort -n | sed \"s|.*|& $PWD/&|\" |", work_.Path(""))));
  work_.Run("sort -n offsets.scp >sorted.scp");
  for (const std::string options : {"--num-noises=2", "--short-noise=concat --rms=file"}) {
    const std::string expected = Mix(options);
    for (const char* variant : {" --cache-mb=0", " --cache-mb=0.04 --num-threads=3", " --num-threads=8"}) {
      EXPECT_TRUE(Mix(options + variant) == expected) << options << variant;
    }
    EXPECT_TRUE(Mix(options, "pack") == expected);
    EXPECT_TRUE(Mix(options + " --cache-mb=0", "scp:sorted.scp") == expected);
    EXPECT_TRUE(Mix(options, "ark:noise.ark") == Mix(options, "scp:offsets.scp"));
    EXPECT_FALSE(Mix(options + " --epoch=1") == expected);
    EXPECT_FALSE(Mix(options + " --srand=1") == expected);
  }
  EXPECT_TRUE(Mix("--access=pool --cache-mb=1") == Mix("--access=pool --cache-mb=1 --num-threads=4"));
}

TEST_F(NoiseTools, ALoudMixIsScaledDownAndNotClipped) {
  work_.Write("loud.wav", WavBytes(Vector{30000, -30000}, 16000));
  work_.Write("flat.wav", WavBytes(Vector{7, 7}, 16000));
  work_.Run(
      "wav-add-noise --probability=1 --min-snr=20 --max-snr=20 'scp:echo n flat.wav|' 'scp:echo u loud.wav|' ark:out");
  EXPECT_EQ(ReadTable<audio::Wave>("ark:" + work_.Path("out"))["u"].samples,
            Matrix(1, 2, {32767, -26809}));  // 33000 : -27000
}

// The peak of any process that the command starts, in megabytes.
double PeakMemory(const Workspace& work, const std::string& command) {
  const pid_t child = fork();
  if (child == 0) {
    work.Try(command);
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    work.Write("peak", std::to_string(usage.ru_maxrss));
    _exit(0);
  }
  waitpid(child, nullptr, 0);
  return std::stod(work.Read("peak")) * 1024e-6;
}

TEST_F(NoiseTools, MemoryStaysWithinTheBudgetForASetTenTimesAsLarge) {
  work_.Write("long.wav", WavBytes(Vector(250000, 50), 16000));
  work_.Run(
      "seq -f 'n%g long.wav' 400 >many.scp; for i in 1 2 3 4 5 6; do sed \"s/u\\([0-9][0-9] RIFF\\)/$i\\1/g\" "
      "speech.ark; done >more.ark");
  const auto peak = [&](std::string_view options) {
    const double megabytes = PeakMemory(
        work_,
        fmt::format("rm -f out; wav-add-noise --probability=1 --num-noises=4 {} scp:many.scp ark:more.ark ark:out",
                    options));
    EXPECT_TRUE(work_.Exists("out"));
    return megabytes;
  };
  const double base = peak("--cache-mb=0");
  EXPECT_LT(peak("--cache-mb=20 --num-threads=4"), base + 20 + 5);
  EXPECT_LT(peak("--cache-mb=20 --access=pool"), base + 20 + 5);
  EXPECT_GT(peak("--cache-mb=1000"), 150);  // So the measurement does see the cache.
}

TEST_F(NoiseTools, BadInputGetsOneError) {
  work_.Write("zero.wav", WavBytes(Vector(100), 16000));
  work_.Run(
      "wav-pack-noise scp:noise.scp pack; head -c 9000 pack >cut; cp pack newer; printf '\\2' | dd of=newer bs=1 "
      "seek=16 conv=notrunc; : >empty");
  for (const auto& [arguments, cause] : {std::pair{"scp:empty", "list of noise is empty"},
                                         {"--min-snr=9 --max-snr=8 pack", "--min-snr=9 is above --max-snr=8"},
                                         {"--probability=0 'scp:echo gone gone.wav|'", "key 'gone'"},
                                         {"'scp:echo text noise.scp|'", "key 'text'"},
                                         {"'scp:echo n zero.wav|'", "silent"},
                                         {"--noise-channel=1 scp:noise.scp", "--noise-channel=1"},
                                         {"noise.scp", "'scp:'"},
                                         {"cut", "truncated"},
                                         {"newer", "version 2"}}) {
    ExpectRefusal(work_, fmt::format("wav-add-noise {} ark:speech.ark ark:result", arguments), {cause});
  }
}

}  // namespace
}  // namespace doppio::testing
