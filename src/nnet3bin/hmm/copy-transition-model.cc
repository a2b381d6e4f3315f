#include "hmm/transition-model.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void CopyTransitionModel(CommandLine& cli) {
  cli.Usage("Copies a transition model, or takes it from the head of an acoustic model.",
            "copy-transition-model --binary=true final.mdl 0.trans_mdl");
  bool binary = false;
  cli.Add(binary, "binary", "Write a binary file");
  const auto [input, output] = cli.Parse("model-in", "transition-model-out");

  WriteObject(output, hmm::ReadTransitionModel(input), binary);
}

}  // namespace doppio::nnet3bin
