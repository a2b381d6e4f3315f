// Parts of Doppio that need a heavy or optional library are modules. They lie beside libdoppio.so, are loaded on first
// use, and stay loaded.
#pragma once

#include <string>

namespace doppio {

// Where they lie, ending in a slash.
std::string LibraryFolder();

class Module {
 public:
  // `global` shows its libraries' symbols to plug-ins that they load in turn.
  Module(const char* file, const char* entry, bool global = false);

  explicit operator bool() const { return entry_ != nullptr; }
  const std::string& failure() const { return failure_; }

  template <typename Function>
  Function* Entry() const {
    return reinterpret_cast<Function*>(entry_);
  }

 private:
  void* entry_ = nullptr;
  std::string failure_;
};

}  // namespace doppio
