#include "nnet3/model/operations.h"
#include "nnet3/model/raw-model.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void Nnet3Info(CommandLine& cli) {
  cli.Usage("Describes a network: its context, nodes, components and statistics.", "nnet3-info final.raw");
  const auto [file] = cli.Parse("nnet-in");
  const auto nnet = ReadObject<Nnet>(file);
  WarnUnlessFinite(nnet, file);
  Print(Info(nnet));
}

}  // namespace doppio::nnet3bin
