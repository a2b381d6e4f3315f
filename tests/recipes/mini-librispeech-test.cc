// The Mini LibriSpeech recipe on a made-up corpus in that layout, in which each phone is a tone.

#include <array>
#include <numbers>

#include "base/random.h"
#include "base/text.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/tones.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

constexpr int32_t kSampleRate = 16000;
constexpr std::array<std::string_view, 4> kWords{"AB", "CD", "BDA", "DC"};  // Spelt as they are said.

// Frequency 0 gives faint noise alone.
void AppendTone(Vector& samples, double frequency, Random& random) {
  const int32_t length = random.Integer(kSampleRate / 10, kSampleRate / 8);
  for (int32_t i = 0; i < length; ++i) {
    const double tone = 5000 * std::sin(2 * std::numbers::pi * frequency * i / kSampleRate);
    samples.push_back(static_cast<float>(std::round(tone + 200 * random.Uniform())));
  }
}

class MiniLibriSpeech : public ::testing::Test {
 protected:
  void SetUp() override {
    work_.Run("cp -rL " + SourcePath("egs/mini_librispeech/s5") + "/{*.sh,conf,local,steps,utils} .");
    WritePart("train-clean-5", 19, 40);
    WritePart("dev-clean-2", 84, 6);
    work_.Write("corpus/librispeech-lexicon.txt", "AB  A1 B\nAB  A0 B\nCD\tC D\nBDA  B D A2\nDC  D C\n");
    work_.Run("echo u AB CD BDA DC | estimate-ngram --order=1 ark:- - | gzip > corpus/3-gram.pruned.3e-7.arpa.gz");
  }

  // Audio is recognised by its content, so WAV files can stand in for FLAC.
  void WritePart(const std::string& part, int32_t reader, int32_t utterances) const {
    Random random(reader);
    const std::string folder = fmt::format("corpus/LibriSpeech/{}/{}/1", part, reader);
    work_.Run("mkdir -p " + folder);
    std::string transcripts;
    for (int32_t i = 0; i < utterances; ++i) {
      const std::string key = fmt::format("{}-1-{:04}", reader, i);
      transcripts += key;
      Vector samples;
      AppendTone(samples, 0, random);
      for (int32_t n = 0; n < 3; ++n) {
        const std::string_view word = kWords[random.Integer(0, kWords.size() - 1)];
        transcripts += fmt::format(" {}", word);
        for (const char phone : word) AppendTone(samples, 400 << (phone - 'A'), random);
        AppendTone(samples, 0, random);
      }
      transcripts += "\n";
      work_.Write(fmt::format("{}/{}.flac", folder, key), WavBytes(samples, kSampleRate));
    }
    work_.Write(fmt::format("{}/{}-1.trans.txt", folder, reader), transcripts);
  }

  Workspace work_;
};

TEST_F(MiniLibriSpeech, LearnsTheTones) {
  work_.Run(
      "DOPPIO_BIN=$(dirname \"$(command -v compute-wer)\") ./run.sh --corpus corpus --dim 32 --bottleneck-dim 16 "
      "--prefinal-dim 16 --strides 3 --num-epochs 8 --num-valid-utts 2 --use-gpu no");
  const std::string report = work_.Read("exp/tdnnf/decode_dev/wer");
  EXPECT_THAT(report, Mentions("/ 18,", "0 not present"));
  EXPECT_LT(ParseNumber<double>(SplitWords(report).at(1)).value(), 25) << report;
}

TEST_F(MiniLibriSpeech, FitScoresFourSpeakersOfTheTrainingPartWithAnotherLexicon) {
  WritePart("train-clean-5", 669, 5);
  WriteToneCorpus(work_, "unused", 1, 1);
  work_.Run(
      "rm -r corpus/LibriSpeech/dev-clean-2; mv corpus/3-gram* lm.gz; "
      "tr -d 0-9 <corpus/*.txt | tr A-Z a-z >words; rm corpus/*.txt");
  const std::string report =
      work_
          .Run(
              "DOPPIO_BIN=$(dirname \"$(command -v compute-wer)\") ./fit.sh --corpus corpus --test speakers --lexicon "
              "words "
              "--lm lm.gz --download-opts '--url file:///nothing' "
              "--fit-opts '--num-threads=1 --network=tiny.xconfig --num-epochs=15 --conditions=0'")
          .out;
  EXPECT_THAT(report, Mentions("data/train: 40 utterances", "%WER 0.00 [ 0 / 15,"));
}

TEST_F(MiniLibriSpeech, EachPresetTrainsTheLastModelFurther) {
  WriteToneCorpus(work_, "unused", 1, 1);
  const std::string fit = "DOPPIO_BIN=$(dirname \"$(command -v compute-wer)\") ./fit.sh --corpus corpus ";
  EXPECT_THAT(work_.Try(fit + "--presets 'long lung'").err, Mentions("no conf/lung.conf"));
  EXPECT_FALSE(work_.Exists("exp"));

  work_.Run(fit +
            "--fit-opts '--num-threads=1 --network=tiny.xconfig --num-epochs=15 --conditions=0' "
            "--presets 'long rugged' --preset-opts '--num-threads=1 --num-epochs=3'");
  EXPECT_THAT(work_.Read("exp/fit-long/settings.txt"), Mentions("--warp=1\n"));
  EXPECT_THAT(work_.Read("exp/fit-long-rugged/settings.txt"), Mentions("--max-reverberation=2.5\n"));
  EXPECT_THAT(work_.Read("exp/fit-long-rugged/fit.log"), Mentions("exp/fit-long, with", "3-gram.pruned"));
  const std::string report = work_.Run("compute-wer --text ark:data/dev/text ark:exp/fit-long-rugged/hyp.txt").out;
  EXPECT_LT(ParseNumber<double>(SplitWords(report).at(1)).value(), 25) << report;
}

TEST_F(MiniLibriSpeech, DownloadsFromAMirrorAndChecksTheArchives) {
  if (work_.Try("command -v curl").status != 0) GTEST_SKIP() << "curl is not installed";
  work_.Run(
      "mkdir -p mirror/{11,31}; cp corpus/*.{txt,gz} mirror/11; for part in train-clean-5 dev-clean-2; do "
      "tar -czf mirror/31/$part.tar.gz -C corpus LibriSpeech/$part; done");
  const std::string download = "local/download.sh --url file://$PWD/mirror ";
  EXPECT_THAT(work_.Try(download + "fetched").err, Mentions("train-clean-5.tar.gz", "checksum"));
  EXPECT_FALSE(work_.Exists("fetched/LibriSpeech"));

  work_.Run("sum() { md5sum < mirror/31/$1.tar.gz | cut -c1-32; }; " + download +
            "--train-md5 $(sum train-clean-5) --dev-md5 $(sum dev-clean-2) fetched");
  EXPECT_EQ(work_.Try("diff -r -x '*.tar.gz' corpus fetched").status, 0);
}

}  // namespace
}  // namespace doppio::testing
