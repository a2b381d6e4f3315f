#include "cudamatrix/device.h"

#include <memory>
#include <string>

#include "base/log.h"
#include "base/threads.h"
#include "cudamatrix/backend.h"
#include "cudamatrix/precision.h"

namespace doppio {

Backend& ActiveBackend() { return CpuBackend(); }

void AddDeviceFlags(Flags& flags, std::string_view use_gpu) {
  auto choice = std::make_shared<std::string>(use_gpu);
  flags.Add(*choice, "use-gpu", "yes, no, optional or wait; this build runs on the CPU whichever is given")
      .OneOf({"yes", "no", "optional", "wait", "true", "false"});
  flags.AfterParsing([choice] {  // Scripts pass "yes" by default, so it cannot be an error.
    if (*choice == "yes" || *choice == "true" || *choice == "wait")
      Log("This build has no GPU back end; using the CPU");
  });
  AddThreadsFlag(flags);
  AddPrecisionFlags(flags);
}

}  // namespace doppio
