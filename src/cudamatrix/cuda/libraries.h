// NVIDIA's libraries, each opened when it is first needed. The module links none of them.
#pragma once

#include <string>
#include <type_traits>
#include <vector>

namespace doppio::cuda {

class NvidiaLibrary {
 public:
  struct Name {
    const char* title;               // As "cuBLAS".
    std::vector<const char*> files;  // As "libcublas.so", each after those that it needs.
    std::vector<int> versions;       // The major ones that will do, best first.
    const char* variable;            // In the environment. It may name the last file, in place of a search.
  };

  // Tries the loader, the CUDA toolkit, and the wheels of the active Python.
  explicit NvidiaLibrary(const Name& name);

  explicit operator bool() const { return handle_ != nullptr; }

  // It names the library, the versions and the places tried.
  const std::string& failure() const { return failure_; }

  // It is an Error if the library or the function is missing.
  void* Find(const char* function) const;

 private:
  void* handle_ = nullptr;
  std::string failure_;
};

}  // namespace doppio::cuda

// A function of a library, found once. The name may be a macro, as many of cuBLAS's are.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define DOPPIO_QUOTED(name) #name
#define DOPPIO_TYPED_FUNCTION(library, name, Type)                                                              \
  ([] {                                                                                                         \
    static auto* const found = reinterpret_cast<std::add_pointer_t<Type>>((library).Find(DOPPIO_QUOTED(name))); \
    return found;                                                                                               \
  }())
#define DOPPIO_FUNCTION(library, name) DOPPIO_TYPED_FUNCTION(library, name, decltype(name))
// NOLINTEND(bugprone-macro-parentheses)
