#include "base/module.h"

#include <dlfcn.h>

namespace doppio {

std::string LibraryFolder() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&LibraryFolder), &self);
  const std::string path = self.dli_fname != nullptr ? self.dli_fname : "";
  return path.substr(0, path.rfind('/') + 1);
}

Module::Module(const char* file, const char* entry, bool global) {
  void* module = dlopen((LibraryFolder() + file).c_str(), RTLD_LAZY | (global ? RTLD_GLOBAL : RTLD_LOCAL));
  if (module != nullptr) entry_ = dlsym(module, entry);
  if (entry_ == nullptr) failure_ = dlerror();
}

}  // namespace doppio
