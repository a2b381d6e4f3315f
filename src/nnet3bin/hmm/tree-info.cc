#include <fmt/core.h>

#include "hmm/tree.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void TreeInfo(CommandLine& cli) {
  cli.Usage("Prints a tree's number of pdfs, context width and central position.", "tree-info exp/chain/tree");
  const auto [input] = cli.Parse("tree-in");

  const auto tree = ReadObject<hmm::Tree>(input);
  Print(fmt::format("num-pdfs {}\ncontext-width {}\ncentral-position {}\n", tree.NumPdfs(), tree.context_width(),
                    tree.central_position()));
}

}  // namespace doppio::nnet3bin
