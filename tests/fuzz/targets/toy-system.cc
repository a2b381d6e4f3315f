#include "fuzz/targets/toy-system.h"

#include "chain/den-fst.h"
#include "chain/phone-lm.h"
#include "decoder/decode.h"
#include "hmm/hmm-graph.h"
#include "lang/graph/compile.h"
#include "support/data.h"
#include "support/networks.h"

namespace doppio::testing {
namespace {

ToySystem MakeToy() {
  ToySystem toy{lang::MakeLang({{"A", {"a"}}, {"B", {"b"}}}, {.position_dependent_phones = false})};
  toy.tree = hmm::MakeMonophoneTree(toy.lang.topology, toy.lang.phone_sets);
  toy.transitions = hmm::TransitionModel(toy.tree, toy.lang.topology);
  chain::PhoneLmEstimator estimator({});
  estimator.AddSentence(std::vector{1, 2, 3, 1});
  estimator.AddSentence(std::vector{2, 3, 2, 1, 3});
  estimator.AddSentence(std::vector{2, 3});
  toy.phone_lm = std::move(estimator).Estimate().fst;
  toy.den_fst = chain::MakeDenominatorFst(toy.phone_lm, toy.tree, toy.transitions);
  toy.normalization_fst = chain::MakeNormalizationFst(toy.den_fst);
  toy.training_graph =
      lang::TrainingGraphCompiler(toy.lang.lexicon, toy.tree, toy.transitions, {}).Compile(std::vector{1, 2});
  toy.nnet =
      NnetFromConfigText("input-node name=input dim=3\n" +
                         Layer("a", "Affine input-dim=6 output-dim=6", "Append(Offset(input, -1), Offset(input, 1))") +
                         Layer("b", "BatchNorm dim=6", "a") + "output-node name=output input=b");
  return toy;
}

}  // namespace

const ToySystem& Toy() {
  static const ToySystem toy = MakeToy();
  return toy;
}

void DecodeWith(const Fst& graph, const hmm::TransitionModel& transitions) {
  hmm::CheckGraphMatchesModel(graph, transitions);
  const decoder::SearchGraph prepared(graph, transitions.pdf_of_id());
  const decoder::DecodeOptions options{
      .allow_partial = true, .word_determinize = graph.NumArcs() % 2 == 0, .minimize = true};
  BeamSearch search(options.search);
  search.Start(prepared);
  search.Advance(GaussianMatrix(5, transitions.NumPdfs(), 0));
  decoder::FinishDecoding(search, transitions, options, 1);
}

}  // namespace doppio::testing
