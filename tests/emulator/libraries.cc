// The module holds the stand-ins for NVIDIA's libraries itself. A library's variable, set to "none", takes it away.

#include "cudamatrix/cuda/libraries.h"

#include <dlfcn.h>

#include <cstdlib>

#include "base/error.h"
#include "emulator/controls.h"

namespace doppio::cuda {

NvidiaLibrary::NvidiaLibrary(const Name& name) {
  const char* path = std::getenv(name.variable);
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&DoppioEmulatorControls), &self);
  void* const module = dlopen(self.dli_fname, RTLD_NOW);
  const bool lacks = name.title == std::string("cuDNN") && dlsym(module, "cudnnCreate") == nullptr;
  if (lacks || (path != nullptr && path == std::string("none"))) {
    failure_ = fmt::format("cannot load {}", name.title);
  } else {
    handle_ = module;
  }
}

void* NvidiaLibrary::Find(const char* function) const {
  void* found = handle_ != nullptr ? dlsym(handle_, function) : nullptr;
  if (found == nullptr) Fail(ErrorKind::kDevice, "{}", handle_ != nullptr ? dlerror() : failure_);
  return found;
}

}  // namespace doppio::cuda
