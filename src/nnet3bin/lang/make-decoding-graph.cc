#include "lang/graph/compile.h"
#include "lang/graph/graph-file.h"
#include "lang/lang.h"
#include "nnet3bin/common/tool.h"
#include "wfst/fst-io.h"

namespace doppio::nnet3bin {

void MakeDecodingGraph(CommandLine& cli) {
  cli.Usage("Makes the decoding graph HCLG.fst from a lexicon, a grammar, a tree and a model.",
            "make-decoding-graph --read-disambig-syms=lang/phones/disambig.int lang/L_disambig.fst lang/G.fst tree "
            "final.mdl HCLG.fst");
  lang::GraphOptions options{.scales = {1, -1}};
  std::string disambiguation;
  cli.Add(disambiguation, "read-disambig-syms", "File that lists the ids of the disambiguation symbols");
  cli.Add(options.scales.transition, "transition-scale",
          "Scale of the costs of choosing among the ways out of a state");
  cli.Add(options.scales.self_loop, "self-loop-scale",
          "Scale of the costs of staying in a state or leaving it; if negative, 1 for chain models and 0.1 for others");
  std::string phones;
  std::string words;
  cli.Add(phones, "phone-symbol-table", "phones.txt; the graph gets its digest, so that no other is used with it");
  cli.Add(words, "word-symbol-table", "The same for words.txt");
  const auto [lexicon, grammar, tree, model_name, graph_name] =
      cli.Parse("lexicon-fst-in", "grammar-fst-in", "tree-in", "model-in", "graph-out");

  Output output(graph_name);
  const hmm::TransitionModel model = hmm::ReadTransitionModel(model_name);
  if (options.scales.self_loop < 0) options.scales.self_loop = lang::DecodingScales(model).self_loop;
  if (!disambiguation.empty()) options.disambiguation = lang::ReadIntegers(disambiguation);
  const Fst graph =
      MakeDecodingGraph(wfst::ReadFst(lexicon), wfst::ReadFst(grammar), ReadObject<hmm::Tree>(tree), model, options);
  Writer out(output, true);
  const auto table = [](const std::string& name) {
    return name.empty() ? wfst::SymbolTable() : wfst::ReadSymbolTable(name);
  };
  lang::WriteDecodingGraph(out, graph, model, table(phones), table(words));
  output.Commit();
  Log("Wrote a graph with {} states and {} arcs to {}", graph.NumStates(), graph.NumArcs(), graph_name);
}

}  // namespace doppio::nnet3bin
