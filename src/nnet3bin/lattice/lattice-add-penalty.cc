#include "nnet3bin/common/tool.h"
#include "wfst/lattice-io.h"

namespace doppio::nnet3bin {

void LatticeAddPenalty(CommandLine& cli) {
  cli.Usage("Adds a constant to the graph cost of every word in lattices.",
            "lattice-add-penalty --word-ins-penalty=0.5 ark:lat.ark ark:-");
  float penalty = 0;
  cli.Add(penalty, "word-ins-penalty", "The cost to add");
  const auto [input, output] = cli.Parse("lattice-rspecifier", "lattice-wspecifier");

  MapTable<wfst::CompactLattice>(input, output, "lattice", [&](const std::string&, wfst::CompactLattice& lattice) {
    wfst::AddWordPenalty(lattice, penalty);
    return std::move(lattice);
  });
}

}  // namespace doppio::nnet3bin
