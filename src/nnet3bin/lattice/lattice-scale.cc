#include "nnet3bin/common/tool.h"
#include "wfst/lattice-io.h"

namespace doppio::nnet3bin {

void LatticeScale(CommandLine& cli) {
  cli.Usage("Scales the graph and acoustic costs of lattices.",
            "lattice-scale --inv-acoustic-scale=10 ark:lat.ark ark:-");
  wfst::LatticeScales scale;
  float inverse_acoustic_scale = 1;
  bool compact = true;
  cli.Add(scale.acoustic, "acoustic-scale", "Factor for acoustic costs");
  cli.Add(inverse_acoustic_scale, "inv-acoustic-scale", "The same as a divisor");
  cli.Add(scale.graph, "lm-scale", "Factor for graph costs");
  cli.Add(scale.acoustic_to_graph, "acoustic2lm-scale", "Add this much of the acoustic cost to the graph cost");
  cli.Add(scale.graph_to_acoustic, "lm2acoustic-scale", "Add this much of the graph cost to the acoustic cost");
  cli.Add(compact, "write-compact", "Write compact lattices");
  const auto [input, output] = cli.Parse("lattice-rspecifier", "lattice-wspecifier");
  if (inverse_acoustic_scale == 0) Fail("--inv-acoustic-scale cannot be 0");
  if (inverse_acoustic_scale != 1 && scale.acoustic != 1)
    Fail("give --acoustic-scale or --inv-acoustic-scale, not both");
  scale.acoustic /= inverse_acoustic_scale;

  MapTable<wfst::AnyLattice>(input, output, "lattice", [&](const std::string&, wfst::AnyLattice& lattice) {
    wfst::ConvertLattice(lattice, compact);
    std::visit([&](auto& kind) { wfst::Scale(kind, scale); }, lattice);
    return std::move(lattice);
  });
}

}  // namespace doppio::nnet3bin
