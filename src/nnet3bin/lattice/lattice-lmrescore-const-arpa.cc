#include "lang/const-arpa.h"
#include "nnet3bin/common/tool.h"
#include "wfst/lattice-io.h"

namespace doppio::nnet3bin {

void LatticeLmrescoreConstArpa(CommandLine& cli) {
  cli.Usage("Adds the costs of a G.carpa to the graph costs of lattices.",
            "lattice-lmrescore-const-arpa --lm-scale=1 ark:lat.ark G.carpa ark:rescored.ark");
  float scale = 1;
  cli.Add(scale, "lm-scale", "Factor for the model's costs; -1 takes them out");
  const auto [input, path, output] = cli.Parse("lattice-rspecifier", "const-arpa-in", "lattice-wspecifier");

  const auto model = ReadObject<lang::ConstArpa>(path);
  MapTable<wfst::AnyLattice>(
      input, output, "lattice", [&](const std::string&, wfst::AnyLattice& any) -> Mapped<wfst::AnyLattice> {
        wfst::ConvertLattice(any, true);
        if (scale == 0) return std::move(any);
        wfst::CompactLattice rescored = lang::Rescore(std::get<wfst::CompactLattice>(std::move(any)), model, scale);
        if (rescored.empty()) return Skipped{"the language model allows none of its paths"};
        return wfst::AnyLattice(std::move(rescored));
      });
}

}  // namespace doppio::nnet3bin
