// The phone language model, the denominator graph and the supervision graphs, on a monophone tree.

#include "chain/den-fst.h"
#include "chain/frame-graph.h"
#include "chain/make-supervision.h"
#include "chain/merge-states.h"
#include "chain/normalizer.h"
#include "chain/paths.h"
#include "chain/phone-lm.h"
#include "hmm/hmm-graph.h"
#include "support/bytes.h"
#include "support/expect.h"
#include "wfst/structure.h"

namespace doppio::testing {
namespace {

using Labels = std::vector<int32_t>;
using ::testing::Key;
using ::testing::UnorderedElementsAre;

// Phone p has label 2p - 1 on its first frame and 2p on the others.
hmm::Tree MonophoneTree() {
  hmm::Tree tree(1, 0);
  std::vector<int32_t> by_phone{hmm::Tree::kNoNode};
  for (int32_t p = 0; p < 3; ++p) {
    by_phone.push_back(tree.AddTable(hmm::Tree::kPdfClassKey, {tree.AddLeaf(2 * p), tree.AddLeaf(2 * p + 1)}));
  }
  tree.AddTable(0, by_phone);
  return tree;
}

Fst EstimateLm(const std::vector<Labels>& sentences, const chain::PhoneLmOptions& options) {
  chain::PhoneLmEstimator estimator(options);
  for (const Labels& sentence : sentences) estimator.AddSentence(sentence);
  return std::move(estimator).Estimate().fst;
}

class ChainGraphs : public ::testing::Test {
 protected:
  chain::Supervision Constrained(const std::vector<std::pair<int32_t, int32_t>>& segments,
                                 const chain::SupervisionOptions& options) {
    return chain::MakeConstrainedSupervision(chain::TimedPhonesOf(segments), tree_, model_, options);
  }

  hmm::Tree tree_ = MonophoneTree();
  hmm::TransitionModel model_{tree_, hmm::Topology::Chain({1, 2, 3})};
  Fst den_fst_ = chain::MakeDenominatorFst(EstimateLm({{1, 2}, {1, 2}, {1, 2}, {1, 3}}, {}), tree_, model_);
};

TEST(PhoneLm, GivesRelativeFrequencies) {
  const Fst lm = EstimateLm({{1, 2}, {1, 2}, {1, 3}, {2, 2}}, {});
  EXPECT_LT(WorstLogRatio(PathsOf(lm, 2), {{{1, 2}, 0.5}, {{1, 3}, 0.25}, {{2, 2}, 0.25}}), 1e-6);
}

TEST(PhoneLm, StaysNormalizedWhenHighOrdersArePruned) {
  Random random(0);
  std::vector<Labels> sentences(200);
  for (Labels& sentence : sentences) {
    for (int i = random.Integer(1, 9); i > 0; --i) sentence.push_back(random.Integer(1, 3));
  }
  const Fst lm = EstimateLm(sentences, {.ngram_order = 6, .no_prune_ngram_order = 2, .num_extra_lm_states = 20});
  EXPECT_EQ(lm.NumStates(), 4 + 20);
  for (const Fst::State& state : lm.states) {
    double total = std::exp(-state.final);
    for (const Arc& arc : state.arcs) total += std::exp(-arc.weight);
    EXPECT_NEAR(total, 1, 1e-5);
  }
  for (const Labels& sentence : sentences) EXPECT_FALSE(wfst::Compose(wfst::LinearAcceptor(sentence), lm).empty());
}

TEST(MergeEquivalentStates, UndoesADuplicationAndKeepsProbabilities) {
  Random random(5);
  const Fst original = RandomCyclicGraph(random, 5, 9);
  Fst doubled{0, original.states};  // Half of each arc's probability goes to a twin of its destination.
  for (Fst::State& state : doubled.states) {
    for (size_t a = state.arcs.size(); a-- > 0;) {
      state.arcs[a].weight += std::log(2.0F);
      state.arcs.push_back(state.arcs[a]);
      state.arcs.back().next += 5;
    }
  }
  for (int32_t s = 0; s < 5; ++s) doubled.states.push_back(doubled.states[s]);
  chain::MergeEquivalentStates(doubled, 0.01F);
  EXPECT_LE(doubled.NumStates(), 6);
  EXPECT_LT(WorstLogRatio(PathsOf(doubled, 5), PathsOf(original, 5)), 0.02);
}

TEST_F(ChainGraphs, DenominatorHasTheLanguageModelAndAHalfForEachFrame) {
  const PathProbabilities expected{
      {{1, 2, 3}, 0.75 / 8}, {{1, 3, 4}, 0.75 / 8}, {{1, 2, 5}, 0.25 / 8}, {{1, 5, 6}, 0.25 / 8}};
  EXPECT_LT(WorstLogRatio(PathsOf(den_fst_, 3), expected), 1e-4);
}

TEST_F(ChainGraphs, ToleranceLetsABoundaryMove) {
  const std::vector<std::pair<int32_t, int32_t>> segments{{1, 6}, {2, 6}};
  EXPECT_THAT(PathsOf(Constrained(segments, {0, 0, 3}).sequences[0].graph, 4),
              UnorderedElementsAre(Key(Labels{1, 2, 3, 4})));
  EXPECT_THAT(PathsOf(Constrained(segments, {3, 1, 3}).sequences[0].graph, 4),
              UnorderedElementsAre(Key(Labels{1, 3, 4, 4}), Key(Labels{1, 2, 3, 4}), Key(Labels{1, 2, 2, 3})));
}

TEST_F(ChainGraphs, UnconstrainedChunkMayBeginInsideAPhone) {
  const chain::Supervision whole = Constrained({{1, 3}, {2, 3}}, {0, 0, 1, /*convert_to_pdfs=*/false});
  const chain::Supervision chunk = chain::MakeUnconstrained(chain::CutSupervision(whole, 1, 5), model_, Random(0));
  EXPECT_THAT(PathsOf(chunk.sequences[0].graph, 4),
              UnorderedElementsAre(Key(Labels{2, 3, 4, 4}), Key(Labels{2, 2, 3, 4}), Key(Labels{2, 2, 2, 3})));
  EXPECT_EQ(chunk.alignment_pdfs, (Labels{1, 1, 2, 3}));
}

TEST_F(ChainGraphs, SaysWhyAnUtteranceIsUnusable) {
  Fst graph = hmm::ExpandPhones(wfst::LinearAcceptor(Labels{1, 2, 3}), tree_, model_, 0);
  hmm::AddSelfLoops(graph, model_, 0);
  EXPECT_THAT(ErrorOf([&] { chain::MakeFlatStartSupervision(graph, model_, 2); }),
              Mentions("too short", "needs 3", "has 2"));
  chain::Supervision unseen = chain::MakeFlatStartSupervision(graph, model_, 3);
  const chain::Normalizer normalizer(chain::MakeNormalizationFst(den_fst_));
  EXPECT_THAT(chain::WhyUnusable([&] { normalizer.Apply(unseen); }).value_or(""), Mentions("never saw"));
  EXPECT_THAT(ErrorOf([&] { return chain::Normalizer(den_fst_); }), Mentions("not a normalization graph"));
}

TEST(Supervision, MergedFrameGraphsSurviveAFile) {
  Random random(2);
  chain::Supervision merged{.label_dim = 7};
  for (int n = 0; n < 3; ++n) merged.sequences.push_back({RandomFrameGraph(random, 4, 7), 4});
  for (const bool binary : {true, false}) {
    const auto again = FromBytes<chain::Supervision>(BytesOf(merged, binary));
    ASSERT_EQ(again.NumSequences(), 3);
    for (int n = 0; n < 3; ++n) {
      EXPECT_LT(WorstLogRatio(PathsOf(again.sequences[n].graph, 4), PathsOf(merged.sequences[n].graph, 4)), 1e-4);
    }
  }
}

TEST(FrameGraph, RefusesToSplitPiecesThatDependOnEachOther) {
  Random random(2);
  EXPECT_THAT(ErrorOf([&] { chain::SplitFrameGraph(RandomFrameGraph(random, 4, 7), 2); }),
              Mentions("not a concatenation"));
}

}  // namespace
}  // namespace doppio::testing
