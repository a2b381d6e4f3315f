#include "hmm/alignment.h"
#include "hmm/flat-start-tree.h"
#include "hmm/hmm-graph.h"
#include "hmm/transition-training.h"
#include "support/bytes.h"
#include "support/expect.h"
#include "support/graphs.h"
#include "wfst/structure.h"

namespace doppio::testing {
namespace {

// Two emitting states; the second may be skipped.
hmm::Topology TwoStateTopology() {
  hmm::Topology topology;
  topology.Add({1, 2}, {{0, 0, {{0, 0.5F}, {1, 0.3F}, {2, 0.2F}}}, {1, 1, {{1, 0.75F}, {2, 0.25F}}}, {}});
  return topology;
}

// A pdf for each left, central and right phone and each class.
hmm::Tree FullTriphoneTree() {
  hmm::Tree tree(3, 1);
  const auto grow = [&](const auto& self, int32_t key) -> int32_t {
    if (key == 3)
      return tree.AddTable(hmm::Tree::kPdfClassKey, {tree.AddLeaf(tree.NumPdfs()), tree.AddLeaf(tree.NumPdfs())});
    return tree.AddTable(
        key, {key == 1 ? hmm::Tree::kNoNode : self(self, key + 1), self(self, key + 1), self(self, key + 1)});
  };
  grow(grow, 0);
  return tree;
}

TEST(Hmm, FilesSurviveBothModesAndEveryCutIsAnError) {
  for (const hmm::Topology& topology : {hmm::Topology::Chain({1, 2}), TwoStateTopology()}) {
    const hmm::Tree tree = hmm::MakeFullBiphoneTree(topology, {{1}, {2}});
    const hmm::TransitionModel model(tree, topology);
    for (const bool binary : {true, false}) {
      const std::string bytes = BytesOf(model, binary);
      EXPECT_EQ(BytesOf(FromBytes<hmm::TransitionModel>(bytes), binary), bytes);
      EXPECT_EQ(BytesOf(FromBytes<hmm::Tree>(BytesOf(tree, binary)), binary), BytesOf(tree, binary));
      for (size_t size = 0; size + 3 < bytes.size(); ++size) {
        EXPECT_THROW(FromBytes<hmm::TransitionModel>(bytes.substr(0, size)), Error);
      }
    }
  }
}

TEST(Hmm, InvalidTopologiesAndTreesNameTheCause) {
  const auto error = [](const std::string& states) {
    return ErrorOf([&] {
      FromBytes<hmm::Topology>("<Topology> <TopologyEntry> <ForPhones> 1 </ForPhones> " + states +
                               " <State> 1 </State> </TopologyEntry> </Topology>");
    });
  };
  EXPECT_EQ(error("<State> 0 <PdfClass> 0 <Transition> 1 1 </State>"), "no error");
  EXPECT_THAT(error("<State> 0 <PdfClass> 0 <Transition> 5 1 </State>"), Mentions("phone 1", "state 5"));
  EXPECT_THAT(error("<State> 0 <PdfClass> 0 <Transition> 0 1 </State>"), Mentions("no way out"));
  EXPECT_THAT(error("<State> 0 <PdfClass> 1 <Transition> 1 1 </State>"), Mentions("pdf classes"));
  EXPECT_THAT(ErrorOf([] { FromBytes<hmm::Tree>("ContextDependency 1 0 ToPdf TE 1 1 ( CE 0 ) EndContextDependency"); }),
              Mentions("position 1"));
  EXPECT_THAT(ErrorOf([] { hmm::TransitionModel(FullTriphoneTree(), hmm::Topology::Chain({3})); }),
              Mentions("phone 3"));
}

TEST(FlatStartTree, NumbersAndTiesPdfs) {
  const hmm::Topology topology = hmm::Topology::Chain({1, 2, 3, 4, 5});
  const hmm::PhoneSets sets{{1}, {2, 3}, {4}, {5}};
  EXPECT_EQ(hmm::MakeMonophoneTree(topology, sets).Pdf(std::array{3}, 1), 3);
  const hmm::Tree full = hmm::MakeFullBiphoneTree(topology, sets);
  EXPECT_EQ(full.NumPdfs(), 2 * 4 * 5);
  EXPECT_EQ(full.Pdf(std::array{4, 3}, 1), 2 * ((2 - 1) * 5 + 3) + 1);

  hmm::BiphoneCounts counts;
  counts.Add(std::array{1, 2, 1, 3, 4, 2, 1});
  const hmm::Tree tied =
      hmm::MakeTiedBiphoneTree(topology, sets, counts, {.min_biphone_count = 2, .min_monophone_count = 1});
  const auto pdf = [&](int32_t left, int32_t phone) { return tied.Pdf(std::array{left, phone}, 0).value(); };
  EXPECT_EQ(pdf(1, 2), pdf(1, 3));
  EXPECT_NE(pdf(1, 2), pdf(4, 2));
  EXPECT_EQ(pdf(0, 2), pdf(4, 2));
  EXPECT_EQ(pdf(1, 4), pdf(2, 5));
  EXPECT_EQ(tied.NumPdfs(), 2 * 5);
  EXPECT_THAT(ErrorOf([&] { hmm::MakeMonophoneTree(topology, {{1, 2, 3, 4}}); }), Mentions("phone 5", "no phone set"));
}

TEST(HmmGraph, PathsHaveTheirPhonesContextsAndProbabilities) {
  const hmm::Tree tree = FullTriphoneTree();
  const hmm::TransitionModel model(tree, TwoStateTopology());
  const Labels phones{2, 1, 1};
  const Labels padded{0, 2, 1, 1, 0};
  for (const bool reorder : {true, false}) {
    Fst graph = hmm::ExpandPhones(wfst::LinearAcceptor(phones), tree, model, 1);
    hmm::AddSelfLoops(graph, model, 1, reorder);
    hmm::CheckGraphMatchesModel(graph, model);
    int paths = 0;
    ForEachPath(graph, 5, [&](const Labels& alignment, const Labels& outputs, double cost) {
      ++paths;
      EXPECT_EQ(outputs, phones);
      const std::vector<hmm::PhoneSegment> segments = hmm::SplitIntoPhones(alignment, model);
      ASSERT_EQ(segments.size(), phones.size());
      auto id = alignment.begin();
      for (size_t i = 0; i < segments.size(); ++i) {
        for (const auto end = id + segments[i].frames; id != end; ++id) {
          EXPECT_EQ(model.Pdf(*id), tree.Pdf(std::span(padded).subspan(i, 3), model.State(*id).hmm_state));
          cost += model.LogProb(*id);
        }
      }
      EXPECT_NEAR(cost, 0, 1e-5);
    });
    EXPECT_EQ(paths, 1 + 6 + 21);  // A phone of d frames has d paths.
  }
}

TEST(HmmGraph, CostsCanBeAddedAfterwards) {
  const hmm::Tree tree = FullTriphoneTree();
  const hmm::TransitionModel model(tree, TwoStateTopology());
  Random random(5);
  const Fst phones = RandomFst(random, {.states = 4, .inputs = 2, .cyclic = true});
  Fst at_once = hmm::ExpandPhones(phones, tree, model, 0.7F);
  hmm::AddSelfLoops(at_once, model, 0.1F);
  Fst later = hmm::ExpandPhones(phones, tree, model, 0);
  hmm::AddSelfLoops(later, model, 0);
  hmm::AddTransitionCosts(later, model, {0.7F, 0.1F});
  ASSERT_GT(RelationOf(later, Semiring::kLog, 4).size(), 10);
  ExpectSameRelation(RelationOf(later, Semiring::kLog, 4), RelationOf(at_once, Semiring::kLog, 4));
}

TEST(TransitionTraining, UsesRelativeFrequenciesExceptForRareStates) {
  const hmm::Topology topology = hmm::Topology::Chain({1, 2});
  hmm::TransitionModel model(hmm::MakeMonophoneTree(topology, {{1}, {2}}), topology);
  const std::vector<double> counts{0, 30, 10, 0, 4};
  hmm::UpdateTransitions(model, counts, {});
  EXPECT_NEAR(std::exp(model.LogProb(1)), 0.75, 1e-6);
  EXPECT_NEAR(std::exp(model.LogProb(3)), 0.5, 1e-6);
  EXPECT_LT(RelativeError(hmm::EstimatePriors(model, counts, 0), Vector{10.F / 44, 30.F / 44, 4.F / 44, 0}), 1e-6);
}

}  // namespace
}  // namespace doppio::testing
