#include <optional>
#include <string>

#include "base/command-line.h"
#include "base/error.h"
#include "base/log.h"
#include "cudamatrix/device.h"

namespace doppio {

void CudaGpuAvailable(CommandLine& cli) {
  cli.Usage("Exits with status 0 if the tools can compute on a GPU, and otherwise says why not and exits with 1.",
            "cuda-gpu-available");
  cli.ParseBetween(0, 0, "");
  std::optional<std::string> why_not;
  try {
    why_not = UseGpu();
  } catch (const Error& error) {
    why_not = error.what();
  }
  if (why_not) FailNothingDone("{}", *why_not);
  Log("GPU {} works: {}", ActiveGpu()->index(), ActiveGpu()->Describe());
}

}  // namespace doppio
