// Each algorithm against a walk over every path of small random graphs.

#include "wfst/algorithms.h"

#include <set>

#include "support/expect.h"
#include "support/graphs.h"
#include "wfst/determinize.h"
#include "wfst/reweight.h"
#include "wfst/structure.h"

namespace doppio::testing {
namespace {

constexpr int kSeeds = 40;

bool IsDeterministic(const Fst& fst) {
  for (const Fst::State& state : fst.states) {
    std::set<int32_t> labels;
    for (const Arc& arc : state.arcs) {
      if (!labels.insert(arc.ilabel).second) return false;
    }
  }
  return true;
}

double Outflow(const Fst::State& state) {
  double total = std::exp(-state.final);
  for (const Arc& arc : state.arcs) total += std::exp(-arc.weight);
  return total;
}

TEST(FstAlgorithms, ComposeJoinsEachPairOfPathsOnce) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    Random random(seed);
    const Fst a = RandomFst(random, {.outputs = 2});
    const Fst b = RandomFst(random, {.inputs = 2, .outputs = 3});
    Relation expected;
    for (const auto& [first, first_cost] : RelationOf(a, Semiring::kLog)) {
      for (const auto& [second, second_cost] : RelationOf(b, Semiring::kLog)) {
        if (first.second != second.first) continue;
        AddPath(expected, first.first, second.second, first_cost + second_cost, Semiring::kLog);
      }
    }
    ExpectSameRelation(RelationOf(wfst::Compose(a, b), Semiring::kLog), expected);
    ExpectSameRelation(RelationOf(wfst::Composer(b, Side::kInput).Compose(a), Semiring::kLog), expected);
  }
}

TEST(FstAlgorithms, DeterminizeKeepsTheCostsInBothSemirings) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    Random random(seed);
    const Fst fst = RandomFst(random, {.states = 7, .inputs = 2});
    for (const Semiring semiring : {Semiring::kTropical, Semiring::kLog}) {
      const Fst result = wfst::Determinize(fst, {semiring}).value();
      EXPECT_TRUE(IsDeterministic(result));
      EXPECT_FALSE(wfst::HasInputEpsilons(result));
      ExpectSameRelation(RelationOf(result), RelationOf(fst, semiring), 5e-3);
    }
  }
}

TEST(FstAlgorithms, DeterminizeDelaysOutputsAndRefusesTwoForOneInput) {
  int functional = 0;
  for (int seed = 0; seed < 5 * kSeeds; ++seed) {
    Random random(seed);
    const Fst fst = RandomFst(random, {.states = 5, .outputs = 2});
    const Relation expected = RelationOf(fst);
    std::set<Labels> inputs;
    for (const auto& [labels, cost] : expected) inputs.insert(labels.first);
    if (inputs.size() < expected.size()) {
      EXPECT_THAT(ErrorOf([&] { wfst::Determinize(fst); }), Mentions("two outputs"));
      continue;
    }
    ++functional;
    const Fst result = wfst::Determinize(fst).value();
    EXPECT_TRUE(IsDeterministic(result));
    ExpectSameRelation(RelationOf(result), expected, 5e-3);
  }
  EXPECT_GT(functional, kSeeds);
}

TEST(FstAlgorithms, DeterminizeGivesUpWhereItCannotEnd) {
  // Two loops on one label, at different costs.
  const Fst fst{0, {{kInfiniteCost, {{1, 1, 0, 1}, {1, 1, 0, 2}}}, {0, {{1, 1, 1, 1}}}, {0, {{1, 1, 2, 2}}}}};
  EXPECT_FALSE(wfst::Determinize(fst, {.max_states = 1000}).has_value());
}

TEST(FstAlgorithms, RewritesKeepEveryCost) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    Random random(seed);
    Fst fst = RandomFst(random, {.outputs = 2, .cyclic = true});
    const auto check = [&, original = fst](Semiring semiring, auto rewrite) {
      Fst copy = original;
      rewrite(copy);
      ExpectSameRelation(RelationOf(copy, semiring, 4), RelationOf(original, semiring, 4));
    };
    check(Semiring::kLog, [](Fst& copy) { wfst::Connect(copy); });
    check(Semiring::kLog, [](Fst& copy) { wfst::Minimize(copy, 0); });
    check(Semiring::kLog, [](Fst& copy) { wfst::RemoveEasyEpsilons(copy); });
    check(Semiring::kLog, [](Fst& copy) { wfst::RemoveEpsilons(copy, Semiring::kLog); });
    check(Semiring::kTropical, [](Fst& copy) { wfst::RemoveEpsilons(copy); });
    check(Semiring::kTropical, [](Fst& copy) { wfst::PushWeights(copy); });
    check(Semiring::kLog, [](Fst& copy) {
      wfst::Connect(copy);
      wfst::EqualizeStateTotals(copy);
      for (const Fst::State& state : copy.states) EXPECT_NEAR(Outflow(state) / Outflow(copy.states[0]), 1, 0.02);
    });
  }
}

TEST(FstAlgorithms, MinimizeMergesEqualFutures) {
  Fst fst{0,
          {{kInfiniteCost, {{1, 1, 0, 1}, {2, 2, 0, 2}}},
           {1, {{3, 4, 2, 3}}},
           {1, {{3, 4, 2.0001F, 4}}},
           {0, {}},
           {0, {}}}};
  wfst::Minimize(fst);
  EXPECT_EQ(fst.NumStates(), 3);
}

TEST(FstAlgorithms, TheShortestInputMatchesTheWalkAndPushingNormalizes) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    Random random(seed);
    Fst fst = RandomFst(random, {});
    size_t shortest = 100;
    ForEachPath(fst, 100, [&](const Labels& inputs, const Labels& /*outputs*/, double /*cost*/) {
      shortest = std::min(shortest, inputs.size());
    });
    EXPECT_EQ(wfst::MinInputLength(fst), shortest);
    wfst::Connect(fst);
    wfst::PushWeights(fst, /*remove_total=*/true);
    for (const Fst::State& state : fst.states) {
      float cheapest = state.final;
      for (const Arc& arc : state.arcs) cheapest = std::min(cheapest, arc.weight);
      EXPECT_NEAR(cheapest, 0, 1e-4);
    }
  }
}

TEST(FstAlgorithms, TopSortOrdersStatesOrReportsACycle) {
  Fst fst{2, {{0, {}}, {kInfiniteCost, {{2, 2, 0, 0}}}, {kInfiniteCost, {{1, 1, 0, 1}}}}};
  ASSERT_TRUE(wfst::TopSort(fst));
  EXPECT_EQ(fst.start, 0);
  EXPECT_EQ(fst.states[1].arcs[0].next, 2);
  fst.AddArc(2, {1, 1, 0, 0});
  EXPECT_FALSE(wfst::TopSort(fst));
}

TEST(FstAlgorithms, EmptyGraphsStayEmpty) {
  Fst dead{0, std::vector<Fst::State>(1)};
  EXPECT_TRUE(wfst::Compose({}, wfst::LinearAcceptor({})).empty());
  EXPECT_TRUE(wfst::Determinize(dead).value().empty());
  wfst::Minimize(dead);
  EXPECT_TRUE(dead.empty());
}

}  // namespace
}  // namespace doppio::testing
