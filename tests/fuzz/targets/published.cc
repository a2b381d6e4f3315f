// The parts of published models: i-vector extractors, G.carpa and mapped graphs.

#include "support/published.h"
#include "decoder/graph/sources.h"
#include "decoder/search/beam-search.h"
#include "feat/ivector/ivector-stream.h"
#include "fuzz/targets/harness.h"
#include "fuzz/targets/targets.h"
#include "fuzz/targets/toy-system.h"
#include "lang/const-arpa.h"
#include "support/data.h"
#include "wfst/fst-io.h"

namespace doppio::testing {
namespace {

void RunExtractor(std::string_view bytes) {
  const std::vector<std::string> parts = SplitParts(bytes, 3);
  const feat::IvectorExtractor extractor({.left_context = 1, .right_context = 2}, FromBytes<Matrix>(parts[0]),
                                         DoubleMatrix(2, 3, 1), FromBytes<feat::DiagonalGmm>(parts[1]),
                                         FromBytes<feat::IvectorSubspace>(parts[2]));
  feat::IvectorStream stream(extractor, {}, false);
  stream.Accept(GaussianMatrix(9, 2, 0));
  stream.At(8);
}

void RunConstArpa(std::string_view bytes) {
  const auto model = FromBytes<lang::ConstArpa>(std::string(bytes));
  lang::WordModel::History history = model.Start();
  for (const int32_t word : {3, 4, 3, 7, 4}) model.Advance(history, word);
  model.FinalCost(history);
}

void RunMappedGraph(std::string_view bytes) {
  const MemoryFile file(bytes);
  const decoder::SearchGraph graph(decoder::StaticStates(wfst::OpenGraph(file.path(), 0).source),
                                   Toy().transitions.pdf_of_id(), 1 << 16);
  BeamSearch search({});
  search.Start(graph);
  search.Advance(GaussianMatrix(5, ToySystem::kNumPdfs, 0));
  search.ReachedFinalState();
}

void RunPublished(std::string_view bytes) { RunChosen(bytes, {RunExtractor, RunConstArpa, RunMappedGraph}); }

Seeds PublishedSeeds() {
  const ExtractorTexts texts = RandomExtractor(2, 2);
  const MemoryFile arpa(
      "\\data\\\nngram 1=4\nngram 2=2\nngram 3=1\n\n\\1-grams:\n-9 1 -0.3\n-0.5 2\n-0.6 3 -0.2\n-0.7 "
      "4\n\n\\2-grams:\n-0.2 1 3 -0.4\n-0.3 3 4\n\n\\3-grams:\n-0.1 1 3 4\n\n\\end\\\n");
  StringSink graph;
  Writer out(graph, true);
  wfst::WriteFst(out, Toy().training_graph, wfst::FstType::kConst);
  return {"a" + texts.lda + kNextPart + texts.gmm + kNextPart + texts.subspace,
          "b" + BytesOf(lang::ConstArpa(lang::ReadArpa(arpa.path()), {1, 2, 4}), true), "c" + graph.bytes()};
}

}  // namespace

const FuzzTarget kPublishedTarget{"published", RunPublished, PublishedSeeds};

}  // namespace doppio::testing
