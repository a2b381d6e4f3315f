// The transcripts' part in a language model that is given.

#include "base/random.h"
#include "base/text.h"
#include "lang/ngram-estimator.h"
#include "lang/ngram-mixing.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/tones.h"

namespace doppio::testing {
namespace {

using Sentences = std::vector<std::vector<std::string>>;

// Each word is any of 100.
Sentences PlainSentences(int32_t count, Random& random) {
  Sentences sentences(count);
  for (std::vector<std::string>& sentence : sentences) {
    for (int i = 0; i < 10; ++i) sentence.push_back(std::to_string(random.Integer(0, 99)));
  }
  return sentences;
}

lang::NgramModel PlainModel() {
  Random random(1);
  lang::NgramEstimator estimator(1);
  for (const std::vector<std::string>& sentence : PlainSentences(20000, random)) estimator.AddSentence(sentence);
  return std::move(estimator).Estimate();
}

TEST(MixingWeight, IsLowForTextThatTheModelKnowsAndHighForOther) {
  const lang::NgramModel base = PlainModel();
  Random random(2);
  Sentences sentences = PlainSentences(200, random);
  EXPECT_LE(lang::BestMixingWeight(base, sentences, 2, 0.9), 0.05);
  EXPECT_EQ(lang::BestMixingWeight(base, std::span(sentences).first(4), 2, 0.9), 0);

  for (std::vector<std::string>& sentence : sentences) {
    for (std::string& word : sentence) word.resize(1);
    sentence.emplace_back("unknown");
  }
  EXPECT_GE(lang::BestMixingWeight(base, sentences, 2, 0.9), 0.8);
  EXPECT_DOUBLE_EQ(lang::BestMixingWeight(base, sentences, 2, 0.3), 0.3);
}

TEST(MixingWeight, GivesNothingForWhatOnlyOneSourceRepeats) {
  Random random(3);
  Sentences sentences;
  for (const std::vector<std::string>& sentence : PlainSentences(5, random))
    sentences.insert(sentences.end(), 40, sentence);
  EXPECT_LE(lang::BestMixingWeight(PlainModel(), sentences, 2, 0.9), 0.05);
}

// "bat" sounds like the transcripts' "bad", and the language model prefers it.
class GivenModel : public ::testing::Test {
 protected:
  void SetUp() override {
    WriteToneCorpus(work_, "train", 60, 1);
    work_.Write("bad.wav", WavOf("cab bad"));
  }

  static std::string WavOf(const std::string& sentence) {
    return WavBytes(SpeakTones(sentence, 8000, 7).samples, 8000);
  }

  // The other words are long, so that none is ever heard.
  void WriteLanguage(int32_t other_words, const std::string& spoken = "cab dec ace be") const {
    std::string lexicon = "bad b a d\nbat b a d\ncab c a b\ndec d e c\nace a c e\nbe b e\n";
    std::string text = "u bad bat bat " + spoken;
    for (int32_t i = 0; i < other_words; ++i) {
      lexicon += fmt::format("w{}", i);
      for (int32_t rest = i, letter = 0; letter < 6; ++letter, rest /= 5)
        lexicon += fmt::format(" {}", static_cast<char>('a' + rest % 5));
      lexicon += "\n";
      text += fmt::format(" w{}", i);
    }
    work_.Write("lexicon", lexicon);
    work_.Write("sentence", text + "\n");
    work_.Run("estimate-ngram --order=1 ark:sentence lm.arpa");
  }

  // The same audio, many times over.
  void RepeatCorpus(int32_t times) const {
    work_.Run(fmt::format(
        "mkdir many; for f in wav.scp text; do for i in $(seq {}); do sed \"s/^/$i-/\" train/$f; done >many/$f; done",
        times));
  }

  std::string Fit(const std::string& arguments) const {
    return work_.Run(kFitTones + "--lexicon=lexicon --lm=lm.arpa --conditions=0 --num-valid-utts=0 " + arguments).err;
  }

  std::string Heard(const std::string& model) const { return work_.Run("nnet3-transcribe " + model + " bad.wav").out; }

  Workspace work_;
};

TEST_F(GivenModel, GetsTheTranscriptsIfItIsGeneral) {
  WriteLanguage(5100);
  RepeatCorpus(20);
  EXPECT_THAT(Fit("--num-epochs=1 many mixed"), Mentions("mixed into lm.arpa with --transcript-weight=0.3"));
  EXPECT_EQ(Heard("mixed"), "bad.wav cab bad\n");
  Fit("--num-epochs=1 --transcript-weight=0 many plain");
  EXPECT_EQ(Heard("plain"), "bad.wav cab bat\n");
  EXPECT_TRUE(work_.Read("mixed/final.mdl") == work_.Read("plain/final.mdl"));

  work_.Run("nnet3-fit --init=mixed --num-epochs=0 --lexicon=lexicon --lm=lm.arpa many graph");
  EXPECT_EQ(Heard("graph"), "bad.wav cab bat\n");

  // As a run from before the option.
  work_.Run("sed -i '/^--transcript-weight/d; s/ --transcript-weight//' plain/settings.txt");
  EXPECT_THAT(Fit("--num-epochs=1 many plain"), Mentions("already trained"));
  EXPECT_THAT(work_.Try(kFitTones + "--lm=lm.arpa --transcript-weight=0.2 many plain").err,
              Mentions("kept the transcripts out"));
}

TEST_F(GivenModel, StaysAsItIsIfItIsForOtherWords) {
  WriteLanguage(5100, "cab");
  RepeatCorpus(20);
  Fit("--num-epochs=1 many plain");
  EXPECT_EQ(Heard("plain"), "bad.wav cab bat\n");
}

TEST_F(GivenModel, StaysAsItIsIfItIsSmallUnlessAWeightIsGiven) {
  WriteLanguage(0);
  RepeatCorpus(20);
  Fit("--num-epochs=1 many plain");
  EXPECT_EQ(Heard("plain"), "bad.wav cab bat\n");
  work_.Run("nnet3-fit --init=plain --num-epochs=0 --lexicon=lexicon --lm=lm.arpa --transcript-weight=0.6 many mixed");
  EXPECT_EQ(Heard("mixed"), "bad.wav cab bad\n");

  for (const std::string options : {"--transcript-weight=0.2", "--lm=lm.arpa --transcript-weight=-0.5"})
    EXPECT_THAT(work_.Try(kFitTones + options + " train bad").err, Mentions("--transcript-weight", "--lm"));
}

}  // namespace
}  // namespace doppio::testing
