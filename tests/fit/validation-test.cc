// Which utterances nnet3-fit validates on, and what it chooses by them.

#include <set>

#include "base/text.h"
#include "fit/data/held-out.h"
#include "fit/train/search-weights.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/tones.h"

namespace doppio::testing {
namespace {

using ::testing::Not;

std::vector<fit::Item> ItemsOfSpeakers(int32_t speakers, int32_t each) {
  std::vector<fit::Item> items;
  for (int32_t i = 0; i < speakers * each; ++i)
    items.emplace_back().source = {.id = std::to_string(i), .speaker = fmt::format("s{}", i % speakers)};
  return items;
}

size_t SharedSpeakers(const std::vector<fit::Item>& a, const std::vector<fit::Item>& b) {
  std::set<std::string> own;
  std::set<std::string> shared;
  for (const fit::Item& item : a) own.insert(item.source.speaker);
  for (const fit::Item& item : b) {
    if (own.contains(item.source.speaker)) shared.insert(item.source.speaker);
  }
  return shared.size();
}

TEST(HoldOut, TakesWholeSpeakersWhereTwoFit) {
  std::vector<fit::Item> train = ItemsOfSpeakers(100, 12);
  std::vector<fit::Item> valid = fit::HoldOut(40, true, train);
  EXPECT_EQ(valid.size(), 36);
  EXPECT_EQ(train.size(), 1164);
  EXPECT_EQ(SharedSpeakers(train, valid), 0);

  for (const auto& [by_speaker, speakers] : {std::pair{true, 40}, {false, 100}}) {
    train = ItemsOfSpeakers(speakers, 1200 / speakers);
    valid = fit::HoldOut(40, by_speaker, train);
    EXPECT_EQ(valid.size(), 40);
    EXPECT_GT(SharedSpeakers(train, valid), 10);
  }
}

TEST(HoldOut, TakesMoreOfASmallCorpusWhereTheModelMayFallBack) {
  EXPECT_EQ(fit::UsualValidCount(200, false), 6);
  EXPECT_EQ(fit::UsualValidCount(200, true), 20);
  EXPECT_EQ(fit::UsualValidCount(3000, true), 100);
  EXPECT_EQ(fit::UsualValidCount(30000, true), 300);
}

// Word 1 is right. The other path has these words, and costs this much more.
std::vector<fit::TranscribedLattice> Contests(int32_t count, const std::vector<int32_t>& rival,
                                              wfst::LatticeWeight more) {
  const auto last = static_cast<int32_t>(rival.size());
  wfst::CompactLattice lattice{0};
  lattice.states.resize(last + 1);
  lattice.AddArc(0, {1, 1, {}, last});
  for (int32_t s = 0; s < last; ++s)
    lattice.AddArc(s, {rival[s], rival[s], {s == 0 ? more : wfst::LatticeWeight()}, s + 1});
  lattice.states[last].final = {};
  return {static_cast<size_t>(count), fit::TranscribedLattice{lattice, {1}}};
}

TEST(SearchWeights, MoveAsFarAsTheErrorsAskAndOnlyIfOpen) {
  const auto choose = [](const std::vector<fit::TranscribedLattice>& contests, fit::OpenWeights open) {
    const fit::SearchWeights weights = fit::ChooseWeights(contests, open);
    return std::pair(weights.acoustic_scale, weights.word_penalty);
  };
  // The right word wins from a scale of 1.25, and a step more leaves a margin.
  const auto misheard = Contests(50, {2}, {.graph = -5, .acoustic = 4});
  EXPECT_EQ(choose(misheard, {true, true}), std::pair(1.4F, 0.0F));
  EXPECT_EQ(choose(misheard, {false, true}), std::pair(1.0F, 0.0F));
  const auto split = Contests(50, {2, 3}, {.graph = -0.7F});
  EXPECT_EQ(choose(split, {true, true}), std::pair(1.0F, 1.5F));
  EXPECT_EQ(choose(split, {true, false}), std::pair(1.0F, 0.0F));

  auto chance = Contests(400, {2}, {.graph = -100});
  chance.push_back(misheard[0]);
  EXPECT_EQ(choose(chance, {true, true}), std::pair(1.0F, 0.0F));
}

TEST(FitValidation, ChoosesTheWeightsThatAreNotGiven) {
  const Workspace work;
  WriteToneCorpus(work, "train", 60, 1);
  WriteToneCorpus(work, "dev", 300, 2);
  const std::string fit = kFitTones + "--num-epochs=3 --valid=dev ";
  const std::string log = work.Run(fit + "train chosen").err;
  const size_t at = log.find("Search:");
  ASSERT_NE(at, std::string::npos) << log;
  const std::vector<std::string_view> said = SplitWords(std::string_view(log).substr(at));
  EXPECT_THAT(work.Read("chosen/model.conf"), Mentions(std::string(said[1]) + "\n"));

  EXPECT_THAT(work.Run(fmt::format("{}{} {} train given", fit, said[1], said[3])).err, Not(Mentions("Search:")));
  EXPECT_EQ(work.Run("nnet3-transcribe given dev").out, work.Run("nnet3-transcribe chosen dev").out);
  EXPECT_THAT(work.Try(fit + "--word-penalty=0 train chosen").Errors(),
              ::testing::ElementsAre(Mentions("word penalty")));
}

TEST(FitValidation, AnotherLanguageModelKeepsThePenalty) {
  const Workspace work;
  WriteToneCorpus(work, "train", 20, 1);
  work.Run(kFitTones + "--num-epochs=1 --word-penalty=1.5 train first; estimate-ngram ark:train/text lm.arpa");
  work.Run("nnet3-fit --init=first --num-epochs=0 --lm=lm.arpa train second");
  EXPECT_THAT(work.Read("second/graph/grammar.conf"), Mentions("--word-penalty=1.5"));
}

}  // namespace
}  // namespace doppio::testing
