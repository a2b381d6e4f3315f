// Graphs that are expanded on demand, against the same graphs made whole.

#include <numeric>

#include "decoder/graph/sources.h"
#include "decoder/search/beam-search.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/graphs.h"
#include "support/published.h"
#include "support/workspace.h"
#include "wfst/algorithms.h"
#include "wfst/fst-io.h"

namespace doppio::testing {
namespace {

Fst Unfold(decoder::StateSource& source) {
  Fst whole;
  whole.start = whole.AddState();
  std::vector<decoder::StateSource::Key> keys{source.Start()};
  std::map<decoder::StateSource::Key, int32_t> numbers{{keys[0], 0}};
  for (int32_t s = 0; s < whole.NumStates(); ++s) {
    std::vector<decoder::StateSource::Arc> arcs;
    whole.states[s].final = source.Expand(keys[s], arcs);
    for (const auto& arc : arcs) {
      if (numbers.emplace(arc.next, whole.NumStates()).second) {
        keys.push_back(arc.next);
        whole.AddState();
      }
      whole.AddArc(s, {arc.input, arc.output, arc.cost, numbers[arc.next]});
    }
  }
  return whole;
}

void Save(const Workspace& work, const std::string& name, const Fst& fst, wfst::FstType type = wfst::FstType::kVector) {
  Output output(work.Path(name));
  wfst::CommitFst(output, fst, type);
}

// A tree of two phones, with a self-loop after each, and the word on the second. A word may have two pronunciations.
Fst RandomLexicon(Random& random, int32_t phones, int32_t words) {
  Fst lexicon{0, std::vector<Fst::State>(phones + 1)};
  lexicon.states[0].final = 0.5;
  for (int32_t p = 1; p <= phones; ++p) {
    lexicon.AddArc(0, {p, 0, random.Uniform(), p});
    lexicon.AddArc(p, {phones + 1, 0, 0.25, p});
  }
  for (int32_t i = 0; i < words * 5 / 4; ++i)
    lexicon.AddArc(random.Integer(1, phones), {random.Integer(1, phones), i % words + 1, random.Uniform(), 0});
  return lexicon;
}

// State 0 has all the words, and the others have a few and back off to a lower one.
Fst RandomBackOffModel(Random& random, int32_t states, int32_t words) {
  Fst model{states - 1, std::vector<Fst::State>(states)};
  for (int32_t s = 0; s < states; ++s) {
    if (s > 0) model.AddArc(s, {0, 0, random.Uniform(), random.Integer(0, s - 1)});
    if (s % 2 == 0) model.states[s].final = random.Uniform();
    for (int32_t w = 1; w <= words; ++w) {
      if (s == 0 || random.Chance(4.0 / words))
        model.AddArc(s, {w, w, 5 * random.Uniform(), random.Integer(0, states - 1)});
    }
  }
  return model;
}

wfst::LatticePath Search(const decoder::SearchGraph& graph, const Matrix& scores) {
  BeamSearch search({.beam = 1000, .lattice_beam = 1, .links_between_prunings = 500});
  search.Start(graph);
  search.Advance(scores);
  wfst::LatticePath best = wfst::BestPath(search.RawLattice(true)).value();
  std::vector<int32_t> traced;
  search.TraceBack(true, [&](int32_t, int32_t word) {
    if (word != kEpsilon) traced.insert(traced.begin(), word);
    return true;
  });
  EXPECT_EQ(traced, best.words);
  return best;
}

TEST(Composition, MeansTheSameAsOpenFstsForAnyGraphs) {
  size_t paths = 0;
  for (int seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const Fst left = RandomFst(random, {.outputs = 3, .cyclic = true});
    const Fst right = RandomFst(random, {.states = 4, .outputs = 3, .cyclic = true});
    const Relation expected = RelationOf(wfst::Compose(left, right), Semiring::kTropical, 4);
    ExpectSameRelation(RelationOf(Unfold(*decoder::ComposedStates(wfst::SourceOf(left), wfst::SourceOf(right), {})),
                                  Semiring::kTropical, 4),
                       expected);
    paths += expected.size();
  }
  EXPECT_GT(paths, 200);
}

TEST(Composition, OfAStaticGraphBeginsNoWordThatTheTranscriptLacks) {
  constexpr int32_t kWords = 5000;
  Fst dictionary{0, std::vector<Fst::State>(kWords + 1)};
  dictionary.states[0].final = 0;
  for (int32_t word = 1; word <= kWords; ++word) {
    dictionary.AddArc(0, {word, kEpsilon, 0, word});
    dictionary.AddArc(word, {word, word, 0, 0});
  }
  const std::vector<int32_t> said{4000, 17, 2500, 17};
  Fst transcript{0, std::vector<Fst::State>(said.size() + 1)};
  for (int32_t i = 0; i < std::ssize(said); ++i) transcript.AddArc(i, {said[i], said[i], 0, i + 1});
  transcript.states.back().final = 0;
  const Fst whole = Unfold(*decoder::ComposedStates(wfst::SourceOf(dictionary), wfst::SourceOf(transcript), {}));
  EXPECT_EQ(whole.NumArcs(), 2 * std::ssize(said));
  EXPECT_EQ(RelationOf(whole, Semiring::kTropical, 8).size(), 1);
}

TEST(Composition, WithLookAheadFindsTheSamePathsInACacheOfAnySize) {
  constexpr int32_t kPhones = 20;
  std::vector<int32_t> columns(kPhones + 2);
  std::iota(columns.begin(), columns.end(), 0);
  for (const int32_t words : {30, 200, 1500}) {
    const Workspace work;
    Random random(words);
    const Fst lexicon = RandomLexicon(random, kPhones, words);
    const Fst model = RandomBackOffModel(random, 7, words);
    Save(work, "L.fst", lexicon);
    Save(work, "G.fst", model);
    work.Run(kFstConvert +
             " --fst_type=olabel_lookahead --save_relabel_opairs=pairs L.fst Lr.fst; fstrelabel "
             "--relabel_ipairs=pairs G.fst Gr.fst");
    const wfst::SharedSource left = wfst::OpenGraph(work.Path("Lr.fst")).source;
    const wfst::SharedSource right = wfst::OpenGraph(work.Path("Gr.fst")).source;
    const Fst whole = wfst::Compose(lexicon, model);
    ExpectSameRelation(RelationOf(Unfold(*decoder::ComposedStates(left, right, {})), Semiring::kTropical, 3),
                       RelationOf(whole, Semiring::kTropical, 3));

    const Matrix scores = GaussianMatrix(20, kPhones + 2, words);
    const wfst::LatticePath expected = Search({whole, columns}, scores);
    for (const size_t bytes : {size_t{1} << 26, size_t{100}}) {
      const wfst::LatticePath found = Search({decoder::ComposedStates(left, right, {}), columns, bytes}, scores);
      EXPECT_EQ(found.words, expected.words);
      EXPECT_NEAR(found.cost.Total(), expected.cost.Total(), 1e-3);
    }
  }
}

TEST(MappedGraph, HasTheArcsOfItsFileAndNoticesDamage) {
  const Workspace work;
  Random random(1);
  const Fst graph = RandomLexicon(random, 4, 9);
  Save(work, "graph.fst", graph, wfst::FstType::kConst);
  const auto mapped = [&](const std::string& name) {
    const wfst::OpenedGraph opened = wfst::OpenGraph(work.Path(name), 0);
    EXPECT_TRUE(opened.mapped);
    return RelationOf(Unfold(*decoder::StaticStates(opened.source)), Semiring::kTropical, 4);
  };
  ExpectSameRelation(mapped("graph.fst"), RelationOf(graph, Semiring::kTropical, 4));
  work.Run(
      "fstconvert --fst_type=const --fst_align graph.fst aligned.fst; head -c -4 graph.fst >short.fst; { cat "
      "short.fst; printf 1234; } >wrong.fst");
  ExpectSameRelation(mapped("aligned.fst"), mapped("graph.fst"));
  EXPECT_THAT(ErrorOf([&] { mapped("short.fst"); }), Mentions("short.fst", "truncated"));
  EXPECT_THAT(ErrorOf([&] { mapped("wrong.fst"); }), Mentions("wrong.fst", "damaged"));
}

}  // namespace
}  // namespace doppio::testing
