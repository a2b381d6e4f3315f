#include "base/random.h"
#include "base/text.h"
#include "lang/const-arpa.h"
#include "lang/graph/grammar.h"
#include "lang/graph/recovered-ngrams.h"
#include "lang/ngram-estimator.h"
#include "lang/ngram-mixing.h"
#include "lang/ngram-pruning.h"
#include "support/expect.h"
#include "support/graphs.h"
#include "support/workspace.h"
#include "wfst/converted-graph.h"
#include "wfst/graph-source.h"
#include "wfst/structure.h"

namespace doppio::testing {
namespace {

lang::NgramModel Estimate(int32_t order) {
  lang::NgramEstimator estimator(order);
  estimator.AddWord("unseen");
  for (const char* line : {"a b c", "a b", "b c a a", "c", "", "a b c"}) {
    const auto words = SplitWords(line);
    estimator.AddSentence(std::vector<std::string>(words.begin(), words.end()));
  }
  return std::move(estimator).Estimate();
}

double Log10Probability(const lang::NgramModel& model, std::span<const int32_t> ngram) {
  if (const int32_t i = model.ngrams.Find(ngram); i >= 0) return model.weights[i].probability;
  const int32_t history = model.ngrams.Find(ngram.first(ngram.size() - 1));
  return (history >= 0 ? model.weights[history].back_off : 0) + Log10Probability(model, ngram.subspan(1));
}

void ExpectDistributions(const lang::NgramModel& model) {
  for (int32_t i = 0; i < model.ngrams.size(); ++i) {
    Labels ngram(model.ngrams[i].begin(), model.ngrams[i].end());
    ngram.push_back(0);
    double total = 0;
    for (ngram.back() = 1; ngram.back() < model.words.NextId(); ++ngram.back()) {
      total += std::pow(10, Log10Probability(model, ngram));
    }
    EXPECT_NEAR(total, 1, 1e-5) << model.words.Spell(model.ngrams[i]);
  }
}

TEST(NgramEstimator, EveryHistoryHasADistribution) {
  for (int32_t order = 1; order <= 4; ++order) ExpectDistributions(Estimate(order));
}

TEST(NgramPruning, KeepsToItsBudgetAndStaysADistribution) {
  for (int32_t order = 1; order <= 4; ++order) {
    const lang::NgramModel model = Estimate(order);
    for (int64_t most = 0; most <= lang::CountLongNgrams(model); ++most) {
      const lang::NgramModel pruned = lang::Pruned(model, most);
      EXPECT_EQ(pruned.ngrams.size(), model.ngrams.size() - lang::CountLongNgrams(model) + most);
      ExpectDistributions(pruned);
    }
  }
}

double ProbabilityOfLast(const lang::NgramModel& model, std::string_view words) {
  Labels ngram;
  for (const std::string_view word : SplitWords(words)) ngram.push_back(model.words.Find(word).value());
  return std::pow(10, Log10Probability(model, ngram));
}

void ExpectSameModel(const lang::NgramModel& found, const lang::NgramModel& expected) {
  for (const std::string first : {"<s>", "<s> a", "a", "b", "c"}) {
    for (const char* second : {" a ", " b ", " c ", " unseen ", " "}) {
      for (const char* last : {"a", "b", "c", "unseen", "</s>"}) {
        const std::string words = first + second + last;
        EXPECT_NEAR(ProbabilityOfLast(found, words), ProbabilityOfLast(expected, words), 1e-5) << words;
      }
    }
  }
}

TEST(NgramRecovery, GivesTheModelBackFromEachOfItsForms) {
  for (int32_t order = 1; order <= 4; ++order) {
    for (const int64_t most : {5, 12, 100}) {
      const lang::NgramModel model = lang::Pruned(Estimate(order), most);
      const wfst::SymbolTable words = lang::NumberWords(model, {});
      ExpectSameModel(lang::RecoverNgrams(*wfst::SourceOf(lang::MakeGrammar(model, words)), words).value(), model);
      ExpectSameModel(
          lang::ConstArpa(model, {words.Find("<s>").value(), words.Find("</s>").value()}, &words).ToNgrams(words),
          model);
      Fst grammar = lang::MakeGrammar(lang::WithSuffixes(model), words);
      wfst::Project(grammar, Side::kOutput);
      wfst::SortArcs(grammar, Side::kInput);
      const wfst::ConvertedGraph compact = wfst::ToCompactGrammar(grammar);
      EXPECT_THAT(compact.bytes.substr(0, 20), Mentions(order == 1 ? "const" : "ngram"));
      ExpectSameModel(lang::RecoverNgrams(*compact.source, words).value(), model);
    }
  }
  EXPECT_FALSE(
      lang::RecoverNgrams(*wfst::SourceOf(wfst::LinearAcceptor(Labels{4, 5})), lang::NumberWords(Estimate(1), {})));
}

TEST(NgramMixing, WeighsEachModelByTheHistory) {
  const lang::NgramModel base = Estimate(3);
  lang::NgramEstimator estimator(2);
  estimator.AddSentence(std::vector<std::string>{"a", "new", "a", "a"});
  const lang::NgramModel added = std::move(estimator).Estimate();
  const lang::NgramModel mixed = lang::Mixed(base, added, 0.2);
  ExpectDistributions(mixed);
  const auto p = ProbabilityOfLast;
  EXPECT_NEAR(p(mixed, "a"), 0.8 * p(base, "a") + 0.2 * p(added, "a"), 1e-6);
  EXPECT_NEAR(p(mixed, "a a"),
              (0.8 * p(base, "a") * p(base, "a a") + 0.2 * p(added, "a") * p(added, "a a")) / p(mixed, "a"), 1e-6);
  EXPECT_NEAR(p(mixed, "b c"), p(base, "b c"), 1e-6);
  EXPECT_NEAR(p(mixed, "new a"), p(added, "new a"), 1e-6);
}

// The words are independent but for one pair, so that pair is all that the bigrams have to say.
TEST(NgramPruning, KeepsWhatTheShorterNgramsCannotSay) {
  lang::NgramEstimator estimator(2);
  Random random(1);
  for (int i = 0; i < 2000; ++i) {
    std::vector<std::string> sentence(20);
    for (int k = 0; k < 20; ++k)
      sentence[k] = k > 0 && sentence[k - 1] == "3" && random.Chance(0.9) ? "7" : std::to_string(random.Integer(0, 9));
    estimator.AddSentence(sentence);
  }
  const lang::NgramModel pruned = lang::Pruned(std::move(estimator).Estimate(), 1);
  EXPECT_EQ(pruned.words.Spell(pruned.ngrams[pruned.ngrams.size() - 1]), "3 7");
}

TEST(NgramEstimator, MatchesKneserNeyByHand) {
  lang::NgramEstimator estimator(2);
  estimator.AddSentence(std::vector<std::string>{"a"});
  estimator.AddSentence(std::vector<std::string>{"a", "b"});
  const lang::NgramModel model = std::move(estimator).Estimate();
  // Bigrams: three occur once and one twice, so D = 0.6. Words before a, b and </s>: 1, 1 and 2, so D = 0.5.
  const double unigram = (1 - 0.5) / 4 + 0.5 * 3 / 4 / 3;
  const Labels a_b{*model.words.Find("a"), *model.words.Find("b")};
  EXPECT_NEAR(std::pow(10, Log10Probability(model, a_b)), (1 - 0.6) / 2 + 0.6 * 2 / 2 * unigram, 1e-6);
}

TEST(Grammar, GivesEachSentenceItsProbabilityAfterATripThroughArpa) {
  const Workspace work;
  const lang::NgramModel model = Estimate(3);
  StringSink arpa;
  lang::WriteArpa(arpa, model);
  const wfst::SymbolTable words = lang::NumberWords(model, {});
  const Fst grammar = lang::MakeGrammar(lang::ReadArpa(work.Write("lm.arpa", arpa.bytes())), words);

  // Back-off arcs also offer other ways, so the true cost is that of one of a sentence's paths.
  std::map<Labels, std::vector<double>> costs;
  ForEachPath(grammar, 7, [&](const Labels& /*inputs*/, const Labels& sentence, double cost) {
    if (sentence.size() <= 2) costs[sentence].push_back(cost);
  });
  EXPECT_EQ(costs.size(), 1 + 4 + 16);
  for (const auto& [sentence, found] : costs) {
    Labels ids{*model.words.Find("<s>")};
    for (const int32_t word : sentence) ids.push_back(*model.words.Find(words.Symbol(word)));
    ids.push_back(*model.words.Find("</s>"));
    double cost = 0;
    for (size_t n = 2; n <= ids.size(); ++n) cost -= std::log(10) * Log10Probability(model, std::span(ids).first(n));
    EXPECT_THAT(found, ::testing::Contains(::testing::DoubleNear(cost, 1e-4))) << words.Spell(sentence);
  }
}

TEST(Arpa, FaultsNameTheLineAndTheCause) {
  const Workspace work;
  const auto error = [&](const std::string& text) { return ErrorOf([&] { lang::ReadArpa(work.Write("lm", text)); }); };
  const std::string head = "notes\n\\data\\\nngram 1 = 2\n\\1-grams:\n-1 <s>\n";
  EXPECT_EQ(error("\xEF\xBB\xBF\\data\\\r\nngram 1=1\r\n\r\n\\1-grams:\r\n-1\ta\t-2\r\n\\end\\"), "no error");
  EXPECT_THAT(error(head), Mentions("truncated"));
  EXPECT_THAT(error("a b c\n"), Mentions("not an ARPA"));
  EXPECT_THAT(error(head + "-0,5 a\n"), Mentions("lm:6", "'-0,5'"));
  EXPECT_THAT(error(head + "nan a\n"), Mentions("lm:6", "'nan'"));
  EXPECT_THAT(error(head + "-1 <s>\n"), Mentions("lm:6", "twice"));
  EXPECT_THAT(error(head + "\\2-grams:\n"), Mentions("lm:6", "\\end\\"));
}

}  // namespace
}  // namespace doppio::testing
