#include "chain/normalizer.h"
#include "nnet3bin/common/tool.h"
#include "train/chain/chain-example.h"

namespace doppio::nnet3bin {

void Nnet3ChainNormalizeEgs(CommandLine& cli) {
  cli.Usage(
      "Gives the supervision of chain examples the weights that its paths have in the denominator graph, and "
      "drops the examples that have no path there.",
      "nnet3-chain-normalize-egs normalization.fst ark:raw.cegs ark:cegs.ark");
  float scale = 1;
  cli.Add(scale, "normalization-fst-scale", "Scale on the costs of normalization.fst").AtLeast(0);
  const auto [normalization_fst, input, output] = cli.Parse("normalization-fst", "egs-rspecifier", "egs-wspecifier");

  const chain::Normalizer normalizer = chain::ReadNormalizer(normalization_fst, scale);
  const auto normalize = [&](const std::string&, train::ChainExample& example) -> Mapped<train::ChainExample> {
    const std::optional<std::string> fault = chain::WhyUnusable([&] {
      for (train::ChainOutput& part : example.outputs) normalizer.Apply(part.supervision);
    });
    if (fault) return Skipped{*fault};
    return std::move(example);
  };
  MapTable<train::ChainExample>(input, output, "example", normalize);
}

}  // namespace doppio::nnet3bin
