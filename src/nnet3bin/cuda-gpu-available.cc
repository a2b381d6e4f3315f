#include "base/command-line.h"
#include "base/error.h"

namespace doppio {

void CudaGpuAvailable(CommandLine& cli) {
  cli.Usage("Exits with status 0 if the tools can compute on a GPU, and otherwise says why not and exits with 1.",
            "cuda-gpu-available");
  cli.ParseBetween(0, 0, "");
  FailNothingDone("this build has no GPU back end");
}

}  // namespace doppio
