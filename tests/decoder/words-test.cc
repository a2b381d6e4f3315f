// From lattices to words, against sums over every path.

#include "decoder/words/minimum-risk.h"
#include "lang/word-model.h"
#include "support/expect.h"
#include "support/graphs.h"
#include "wfst/structure.h"

namespace doppio::testing {
namespace {

wfst::CompactLattice RandomLattice(Random& random) {
  const Fst fst = RandomFst(random, {.states = 8, .inputs = 4});
  wfst::CompactLattice lattice;
  lattice.start = 0;
  lattice.states.resize(fst.states.size());
  for (int32_t s = 0; s < fst.NumStates(); ++s) {
    if (fst.states[s].is_final()) lattice.states[s].final = {{fst.states[s].final, 0}, {}};
    for (const Arc& arc : fst.states[s].arcs)
      lattice.AddArc(s, {arc.ilabel, arc.ilabel, {{arc.weight, 0}, {s + 1}}, arc.next});
  }
  wfst::Connect(lattice);
  return lattice;
}

TEST(LatticePaths, ComeInOrderOfCost) {
  for (int seed = 0; seed < 50; ++seed) {
    Random random(seed);
    const wfst::CompactLattice lattice = RandomLattice(random);
    std::vector<wfst::LatticePath> all = PathsOf(lattice);
    std::sort(all.begin(), all.end(), [](const auto& a, const auto& b) { return a.cost.Total() < b.cost.Total(); });
    all.resize(std::min<size_t>(all.size(), 5));
    const std::vector<decoder::WordPath> best = decoder::LatticePaths(lattice).Best(5);
    ASSERT_EQ(best.size(), all.size());
    for (size_t i = 0; i < all.size(); ++i) {
      EXPECT_EQ(best[i].words, all[i].words);
      EXPECT_EQ(best[i].alignment, all[i].alignment);
    }
  }
}

// The example of Mangu, Brill and Stolcke: the likeliest words are on no single path.
TEST(MinimumRisk, ChoosesEachWordByItsOwnProbability) {
  wfst::CompactLattice lattice;
  lattice.start = lattice.AddState();
  for (const auto& [first, second, probability] :
       {std::tuple{1, 4, 0.4F}, {2, 5, 0.32F}, {2, 6, 0.18F}, {3, 5, 0.1F}}) {
    const int32_t middle = lattice.AddState();
    const int32_t end = lattice.AddState();
    lattice.AddArc(0, {first, first, {{7 - std::log(probability), 0}, {}}, middle});
    lattice.AddArc(middle, {second, second, {}, end});
    lattice.states[end].final.cost = {};
  }
  const std::vector<decoder::LikelyWord> words = decoder::MinimumRiskWords(lattice, {1, 4});
  ASSERT_EQ(words.size(), 2);
  EXPECT_EQ(words[0].word, 2);
  EXPECT_NEAR(words[0].confidence, 0.5, 1e-5);
  EXPECT_EQ(words[1].word, 5);
  EXPECT_NEAR(words[1].confidence, 0.42, 1e-5);
  size_t before = 0;
  EXPECT_THAT(decoder::LatticePaths(lattice).Through(words[1].arc, before).words, ::testing::ElementsAre(2, 5));
  EXPECT_EQ(before, 1);
}

TEST(Rescoring, AddsEachSequencesLeastCostInAGraph) {
  size_t checked = 0;
  for (int seed = 0; seed < 100; ++seed) {
    Random random(seed);
    const wfst::CompactLattice lattice = RandomLattice(random);
    const Fst graph = RandomFst(random, {.states = 4, .inputs = 4, .cyclic = true});
    const Relation costs = RelationOf(graph, Semiring::kTropical, 7);
    Relation expected;
    for (const wfst::LatticePath& path : PathsOf(lattice)) {
      const auto found = costs.find({path.words, path.words});
      if (found != costs.end())
        AddPath(expected, path.alignment, path.words, path.cost.Total() - 2 * found->second, Semiring::kTropical);
    }
    Relation ours;
    for (const wfst::LatticePath& path : PathsOf(lang::Rescore(lattice, lang::GraphWordModel(graph), -2)))
      AddPath(ours, path.alignment, path.words, path.cost.Total(), Semiring::kTropical);
    ExpectSameRelation(ours, expected, 5e-3);
    checked += expected.size();
  }
  EXPECT_GT(checked, 30);
}

}  // namespace
}  // namespace doppio::testing
