
#include "cudamatrix/device/gpu.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void CudaGpuAvailable(CommandLine& cli) {
  cli.Usage("Exits with status 0 if the tools can compute on a GPU, and otherwise says why not and exits with 1.",
            "cuda-gpu-available");
  cli.ParseBetween(0, 0, "");
  FoundGpu found;
  try {
    found = OpenGpu();
  } catch (const Error& error) {
    found.why_not = error.what();
  }
  if (found.gpu == nullptr) FailNothingDone("{}", found.why_not);
  Log("GPU {} works: {}", found.gpu->index(), found.gpu->Describe());
}

}  // namespace doppio::nnet3bin
