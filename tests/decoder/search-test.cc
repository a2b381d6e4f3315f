// The search and the lattices against a walk over every path.

#include "decoder/search/beam-search.h"
#include "support/expect.h"
#include "support/graphs.h"
#include "wfst/lattice-determinize.h"

namespace doppio::testing {
namespace {

constexpr std::array kColumns{-1, 0, 1, 2};

Matrix RandomScores(Random& random, int32_t frames) {
  Matrix scores(frames, 3);
  for (float& score : scores.values()) score = random.Gaussian();
  return scores;
}

// For each word sequence, its best path through all the frames.
std::map<Labels, wfst::LatticePath> BestPaths(const Fst& fst, const Matrix& scores) {
  std::map<Labels, wfst::LatticePath> best;
  ForEachPath(fst, scores.rows(), [&](const Labels& inputs, const Labels& words, double cost) {
    if (std::ssize(inputs) != scores.rows()) return;
    wfst::LatticePath path{words, inputs, {static_cast<float>(cost), 0}};
    for (int32_t t = 0; t < scores.rows(); ++t) path.cost.acoustic -= scores(t, kColumns[inputs[t]]);
    if (!best.contains(words) || path.cost.BetterThan(best[words].cost)) best[words] = path;
  });
  return best;
}

void ExpectBestPathsWithinBeam(const wfst::CompactLattice& lattice, const std::map<Labels, wfst::LatticePath>& expected,
                               float beam) {
  float best = kInfiniteCost;
  for (const auto& [words, path] : expected) best = std::min(best, path.cost.Total());
  std::map<Labels, wfst::LatticePath> ours;
  for (const wfst::LatticePath& path : PathsOf(lattice)) ASSERT_TRUE(ours.emplace(path.words, path).second);
  for (const auto& [words, path] : ours) ASSERT_GE(path.cost.Total(), expected.at(words).cost.Total() - 5e-3);
  for (const auto& [words, path] : expected) {
    if (path.cost.Total() > best + beam - 0.01) continue;
    ASSERT_TRUE(ours.contains(words));
    EXPECT_NEAR(ours[words].cost.graph, path.cost.graph, 5e-3);
    EXPECT_NEAR(ours[words].cost.acoustic, path.cost.acoustic, 5e-3);
    EXPECT_EQ(ours[words].alignment, path.alignment);
  }
}

TEST(BeamSearch, LatticesHoldTheBestPathOfEachWordSequenceInTheBeam) {
  constexpr float kLatticeBeam = 4;
  int decoded = 0;
  for (const int32_t links_between_prunings : {1 << 20, 1}) {
    BeamSearch search({.beam = 1000, .lattice_beam = kLatticeBeam, .links_between_prunings = links_between_prunings});
    for (int seed = 0; seed < 60; ++seed) {
      SCOPED_TRACE(seed);
      Random random(seed);
      const Fst fst = RandomFst(random, {.outputs = 2, .cyclic = true});
      const Matrix scores = RandomScores(random, 6);
      const auto expected = BestPaths(fst, scores);
      const decoder::SearchGraph graph(fst, kColumns);
      search.Start(graph);
      search.Advance(scores);
      ASSERT_EQ(search.ReachedFinalState(), !expected.empty());
      decoded += expected.empty() ? 0 : 1;
      wfst::CompactLattice lattice = wfst::DeterminizeLattice(search.RawLattice(true), {kLatticeBeam}).lattice;
      ExpectBestPathsWithinBeam(lattice, expected, kLatticeBeam);
      wfst::MinimizeLattice(lattice);
      ExpectBestPathsWithinBeam(lattice, expected, kLatticeBeam);
    }
  }
  EXPECT_GT(decoded, 80);
}

TEST(BeamSearch, PartialResultsDoNotDisturbTheSearch) {
  Random random(3);
  const decoder::SearchGraph graph(RandomFst(random, {.states = 30, .outputs = 5, .cyclic = true}), kColumns);
  const Matrix scores = RandomScores(random, 100);
  BeamSearch whole({.beam = 6, .lattice_beam = 3, .min_active = 2});
  BeamSearch pieces({.beam = 6, .lattice_beam = 3, .min_active = 2, .links_between_prunings = 10});
  whole.Start(graph);
  whole.Advance(scores);
  pieces.Start(graph);
  for (int32_t t = 0; t < scores.rows(); ++t) {
    pieces.Advance(scores.Row(t));
    EXPECT_EQ(wfst::BestPath(pieces.RawLattice(false)).value().alignment.size(), t + 1);
  }
  EXPECT_EQ(pieces.RawLattice(false).NumArcs(), whole.RawLattice(false).NumArcs());
  EXPECT_EQ(wfst::BestPath(pieces.RawLattice(false))->cost, wfst::BestPath(whole.RawLattice(false))->cost);
}

TEST(BeamSearch, BeamsAndCountsDecideWhetherASlowStarterSurvives) {
  // Word k starts k behind; on the second frame only word 4 is cheap.
  Fst fst{0, std::vector<Fst::State>(6)};
  fst.states[5].final = 0;
  for (int32_t word = 1; word <= 4; ++word) {
    fst.AddArc(0, {1, word, static_cast<float>(word), word});
    fst.AddArc(word, {1, 0, word == 4 ? 0.0F : 10.0F, 5});
  }
  const decoder::SearchGraph graph(fst, kColumns);
  const auto winner = [&](SearchOptions options) {
    BeamSearch search(options);
    search.Start(graph);
    search.Advance(Matrix(2, 1));
    return wfst::BestPath(search.RawLattice(true)).value().words.at(0);
  };
  EXPECT_EQ(winner({.beam = 3.5, .min_active = 0}), 4);
  EXPECT_EQ(winner({.beam = 2.5, .min_active = 0}), 1);
  EXPECT_EQ(winner({.beam = 2.5, .min_active = 4}), 4);
  EXPECT_EQ(winner({.beam = 3.5, .max_active = 2, .min_active = 0}), 1);
}

TEST(BeamSearch, AMemoryLimitNarrowsTheLatticeButKeepsTheBestPath) {
  Random random(3);
  const decoder::SearchGraph graph(RandomFst(random, {.states = 30, .outputs = 5, .cyclic = true}), kColumns);
  BeamSearch search({});
  search.Start(graph);
  search.Advance(RandomScores(random, 50));
  const wfst::Lattice raw = search.RawLattice(false);
  const auto [lattice, beam] = wfst::DeterminizeLattice(raw, {.beam = 10, .max_bytes = 1000});
  EXPECT_LT(beam, 10);
  EXPECT_EQ(wfst::BestPath(wfst::ToLattice(lattice)).value().words, wfst::BestPath(raw).value().words);
}

TEST(BeamSearch, BadGraphsAndScoresAreErrors) {
  EXPECT_THAT(ErrorOf([] { decoder::SearchGraph({0, {{0, {{0, 0, 1, 0}}}}}, kColumns); }), Mentions("cycle"));
  EXPECT_THAT(ErrorOf([] { decoder::SearchGraph({0, {{0, {{4, 0, 1, 0}}}}}, kColumns); }), Mentions("another model"));
  const decoder::SearchGraph graph({0, {{0, {{3, 0, 1, 0}}}}}, kColumns);
  BeamSearch search({});
  search.Start(graph);
  EXPECT_THAT(ErrorOf([&] { search.Advance(Matrix(1, 2)); }), Mentions("3 pdfs", "only 2"));
  EXPECT_THAT(ErrorOf([&] { search.Advance(Matrix(1, 3, std::nanf(""))); }), Mentions("NaN"));
}

}  // namespace
}  // namespace doppio::testing
