
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void CudaCompiled(CommandLine& cli) {
  cli.Usage(
      "Succeeds, because recipes stop unless it does, and every tool takes --use-gpu=yes: where there is no GPU it "
      "says so and runs on the CPU. To find out whether there is one, run cuda-gpu-available.",
      "cuda-compiled");
  cli.Apply("--print-args=false");
  cli.ParseBetween(0, 0, "");
}

}  // namespace doppio::nnet3bin
