#include "lang/graph/compile.h"
#include "lang/lang.h"
#include "nnet3bin/common/tool.h"
#include "wfst/fst-io.h"

namespace doppio::nnet3bin {

void CompileTrainGraphs(CommandLine& cli) {
  cli.Usage("Makes for each transcript the graph of all the ways to say it, for alignment and flat-start training.",
            "compile-train-graphs tree 0.trans_mdl data/lang/L.fst ark:text.int ark:graphs.ark");
  lang::GraphOptions options{.scales = {0, 0}};
  std::string disambiguation;
  std::string symbols;
  cli.Add(disambiguation, "read-disambig-syms", "File that lists the ids of the disambiguation symbols");
  cli.Add(options.scales.transition, "transition-scale",
          "Scale of the costs of choosing among the ways out of a state");
  cli.Add(options.scales.self_loop, "self-loop-scale", "Scale of the costs of staying in a state or leaving it");
  cli.Add(options.reorder, "reorder", "Put each state's self-loop after the transition that leaves it");
  cli.Add(symbols, "word-symbol-table", "With this table, messages name words rather than ids");
  cli.Ignore("batch-size", 250);
  cli.Ignore("rm-eps", false);
  const auto [tree_name, model_name, lexicon, input, output] =
      cli.Parse("tree-in", "model-in", "lexicon-fst-in", "word-ids-rspecifier", "graphs-wspecifier");

  const auto tree = ReadObject<hmm::Tree>(tree_name);
  const hmm::TransitionModel model = hmm::ReadTransitionModel(model_name);
  const wfst::SymbolTable words = symbols.empty() ? wfst::SymbolTable() : wfst::ReadSymbolTable(symbols);
  if (!disambiguation.empty()) options.disambiguation = lang::ReadIntegers(disambiguation);
  const lang::TrainingGraphCompiler compiler(wfst::ReadFst(lexicon), tree, model, options);
  const auto compile = [&](const std::string&, const std::vector<int32_t>& transcript) -> Mapped<Fst> {
    Fst graph = compiler.Compile(transcript);
    if (graph.empty()) return Skipped{compiler.ExplainEmptyGraph(transcript, words)};
    return graph;
  };
  MapTable<std::vector<int32_t>, Fst>(input, output, "utterance", compile);
}

}  // namespace doppio::nnet3bin
