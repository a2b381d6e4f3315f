#include "hmm/flat-start-tree.h"
#include "hmm/transition-model.h"
#include "lang/lang.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void MakeFlatStartTree(CommandLine& cli) {
  cli.Usage("Makes a monophone or left-biphone tree, and its transition model, without alignments.",
            "make-flat-start-tree --phone-sequences=ark:phones.ark data/lang tree 0.trans_mdl");
  std::string type = "biphone";
  std::string sequences;
  hmm::BiphoneTying tying;
  bool share_positions = true;
  bool binary = true;
  cli.Add(type, "type", "Whether pdfs depend on the phone before").OneOf({"mono", "biphone"});
  cli.Add(sequences, "phone-sequences", "Table from ids-to-phones. With it, rare biphones are tied");
  cli.Add(tying.min_biphone_count, "min-biphone-count", "Rarer contexts of a phone share pdfs").AtLeast(0);
  cli.Add(tying.min_monophone_count, "min-monophone-count", "Phones seen no more often share pdfs").AtLeast(0);
  cli.Add(share_positions, "share-positions", "A phone has the same pdfs at every position in a word");
  cli.Add(binary, "binary", "Write binary files");
  const auto [directory, tree_name, model_name] = cli.Parse("lang-dir", "tree-out", "transition-model-out");

  const lang::Lang lang = lang::ReadLang(directory);
  Output tree_output(tree_name);
  Output model_output(model_name);
  hmm::PhoneSets sets = lang.phone_sets;
  if (!share_positions) {
    sets.clear();
    for (const int32_t phone : lang.topology.phones()) sets.push_back({phone});
  }
  hmm::Tree tree;
  if (type == "mono") {
    tree = hmm::MakeMonophoneTree(lang.topology, sets);
  } else if (sequences.empty()) {
    tree = hmm::MakeFullBiphoneTree(lang.topology, sets);
  } else {
    hmm::BiphoneCounts counts;
    Tally tally(sequences);
    for (const auto& [key, phones] : io::TableReader<std::vector<int32_t>>(sequences)) {
      counts.Add(phones);
      tally.Done();
    }
    tally.RequireSome();
    tree = hmm::MakeTiedBiphoneTree(lang.topology, sets, counts, tying);
  }
  model_output.CommitObject(hmm::TransitionModel(tree, lang.topology), binary);
  tree_output.CommitObject(tree, binary);
  Log("Wrote a tree with {} pdfs to {}", tree.NumPdfs(), tree_name);
}

}  // namespace doppio::nnet3bin
