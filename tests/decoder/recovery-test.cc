// What a published model lacks is read off graphs that were made from known parts.

#include "base/text.h"
#include "hmm/recovered-tree.h"
#include "lang/graph/compile.h"
#include "lang/graph/grammar.h"
#include "lang/graph/recovered-lexicon.h"
#include "lang/lang.h"
#include "lang/ngram-estimator.h"
#include "lang/phone-names.h"
#include "lang/word-positions.h"
#include "support/expect.h"
#include "wfst/graph-source.h"

namespace doppio::testing {
namespace {

using ::testing::Pair;

lang::Lexicon LexiconOf(std::initializer_list<std::string_view> lines) {
  lang::Lexicon lexicon;
  for (const std::string_view line : lines) {
    const std::vector<std::string_view> fields = SplitWords(line);
    lexicon.push_back({std::string(fields[0]), {fields.begin() + 1, fields.end()}});
  }
  return lexicon;
}

// Each window of phones, without their places, has pdfs of its own.
hmm::Tree FullTree(std::span<const hmm::PhoneKind> kinds, int32_t width) {
  const int32_t bases = kinds.back().base + 1;
  hmm::Tree tree(width, 1);
  const auto add = [&](const auto& add_below, int32_t key, int32_t number) -> int32_t {
    if (key == width) return tree.AddTable(-1, {tree.AddLeaf(2 * number), tree.AddLeaf(2 * number + 1)});
    std::vector<int32_t> children;
    for (const hmm::PhoneKind kind : kinds)
      children.push_back(add_below(add_below, key + 1, number * bases + kind.base));
    return tree.AddTable(key, children);
  };
  add(add, 0, 0);
  return tree;
}

class Recovery : public ::testing::TestWithParam<std::tuple<int32_t, bool>> {};

TEST_P(Recovery, GivesTheLexiconAndATreeThatMakesTheSameGraphs) {
  const auto [width, look_ahead] = GetParam();
  const lang::Lang lang =
      lang::MakeLang(LexiconOf({"a x", "to y x", "two y x", "too y x", "too y z", "tooth y x z", "zoo z z x"}), {});
  std::vector<char> places(lang.topology.phones().back() + 1);
  for (const int32_t phone : lang.topology.phones()) places[phone] = lang::PositionInWord(lang.phones.Symbol(phone));
  const std::vector<hmm::PhoneKind> kinds = lang::KindsOfPhones(lang.topology, places);
  EXPECT_THAT(lang::MakeUpPhoneNames(kinds), ::testing::ElementsAre("<eps>", "SIL", "p1", "p2", "p3"));
  const hmm::Tree tree = FullTree(kinds, width);
  const hmm::TransitionModel model(tree, lang.topology);
  lang::NgramEstimator estimator(3);
  estimator.AddSentence(std::vector<std::string>{"a", "to", "two", "too", "tooth", "zoo", "a", "a"});
  const Fst grammar = lang::MakeGrammar(std::move(estimator).Estimate(), lang.words);
  const lang::GraphOptions options{.disambiguation = lang.disambiguation};
  const wfst::SharedSource graph =
      wfst::SourceOf(look_ahead ? lang::MakeLexiconGraph(lang.disambiguated_lexicon, tree, model, options)
                                : lang::MakeDecodingGraph(lang.disambiguated_lexicon, grammar, tree, model, options));

  std::map<int32_t, std::set<std::vector<int32_t>>> expected;
  for (const auto& [word, all] : lang.pronunciations) expected[word] = {all.begin(), all.end()};
  EXPECT_EQ(lang::RecoverPronunciations(*graph, model, kinds, 0), expected);

  // The new word has windows that no graph had, and must still get states of the model.
  const hmm::Tree recovered = hmm::RecoverTree(*graph, model, kinds);
  EXPECT_EQ(recovered.context_width(), width);
  EXPECT_EQ(recovered.NumPdfs(), model.NumPdfs());
  const auto labels = [&](const hmm::Tree& each, const lang::Lang& words) {
    std::multiset<int32_t> found;
    for (const Fst::State& state :
         lang::MakeLexiconGraph(words.disambiguated_lexicon, each, model, {.disambiguation = words.disambiguation})
             .states) {
      for (const Arc& arc : state.arcs) found.insert(arc.ilabel);
    }
    return found;
  };
  EXPECT_EQ(labels(recovered, lang), labels(tree, lang));
  EXPECT_FALSE(labels(recovered, lang::MakeLang(LexiconOf({"new x y y z y"}), {})).empty());
}

INSTANTIATE_TEST_SUITE_P(Graphs, Recovery, ::testing::Combine(::testing::Values(2, 3), ::testing::Bool()));

TEST(PhoneNames, FollowTheWordsThatTwoLexiconsShare) {
  const lang::Lexicon theirs = LexiconOf({"BAD B AE1 D", "DAB D AE0 B", "ADD AE1 D", "ODD AA1 D", "DAD D AE1 D"});
  const lang::Lexicon own = LexiconOf({"bad p1 p2 p3", "dab p3 p2 p1", "add p2 p3", "dad p3 p2 p1", "odd p4 p4 p3"});
  EXPECT_THAT(lang::MatchPhones(theirs, own),
              ::testing::ElementsAre(Pair("AE0", "p2"), Pair("AE1", "p2"), Pair("B", "p1"), Pair("D", "p3")));
  EXPECT_TRUE(lang::EnglishNamesOfPhones(own).empty());
}

}  // namespace
}  // namespace doppio::testing
