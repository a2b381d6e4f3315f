#include "nnet3/model/operations.h"
#include "nnet3/model/raw-model.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void Nnet3Init(CommandLine& cli) {
  cli.Usage("Makes a network from config lines, or adds them to an existing one.",
            "nnet3-init --srand=1 final.config 0.raw");
  bool binary = true;
  cli.Add(binary, "binary", "Write in binary form");
  int32_t seed = 0;
  cli.Add(seed, "srand", "Seed of the initial parameters");
  const std::vector<std::string> files = cli.ParseBetween(2, 3, "[<existing-nnet-in>] <config-in> <nnet-out>");
  const std::string& config = files[files.size() - 2];

  Output output(files.back());
  Nnet nnet = files.size() == 3 ? ReadNnet(files[0]) : Nnet();
  ApplyConfig(ReadConfigFile(config), seed, nnet);
  if (nnet.nodes().empty()) Fail("{}: the config is empty, or has no nodes", config);
  WithContext(config, [&] { CheckFinite(nnet); });
  WarnOfOrphans(nnet);
  output.CommitObject(nnet, binary);
  Log("Wrote a network of {} parameters to {}", NumParameters(nnet), files.back());
}

}  // namespace doppio::nnet3bin
