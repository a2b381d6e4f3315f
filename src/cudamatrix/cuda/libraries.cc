#include "cudamatrix/cuda/libraries.h"

#include <dlfcn.h>
#include <glob.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

#include "base/error.h"
#include "base/log.h"
#include "base/module.h"
#include "base/text.h"
#include "io/folders.h"

namespace doppio::cuda {
namespace {

using Paths = std::vector<std::string>;

Paths Matching(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), 0, nullptr, &found);
  Paths paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

Paths ToolkitFolders() {
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const char* root = std::getenv(variable)) return {std::string(root) + "/lib64", std::string(root) + "/lib"};
  }
  Paths folders{DOPPIO_TOOLKIT_LIBRARIES, "/usr/local/cuda/lib64"};
  folders.erase(std::unique(folders.begin(), folders.end()), folders.end());
  return folders;
}

// Doppio's own package may lie in another Python than the PATH's.
Paths WheelFolders() {
  constexpr const char* kCommand =
      R"("${DOPPIO_PYTHON:-python3}" -c 'import sys; print(*filter(None, sys.path), sep="\n")' </dev/null 2>/dev/null)";
  Paths roots{LibraryFolder() + "../.."};
  if (std::FILE* python = popen(kCommand, "re")) {
    std::array<char, 4096> line{};
    while (std::fgets(line.data(), line.size(), python) != nullptr) roots.emplace_back(Trim(line.data()));
    pclose(python);
  }
  Paths folders;
  for (const std::string& root : roots) {
    if (io::IsFolder(root + "/nvidia")) folders.push_back(root + "/nvidia/*/lib");
  }
  return folders;
}

class Search {
 public:
  explicit Search(const NvidiaLibrary::Name& name) : name_(name) {}

  // An empty folder stands for the loader's own search.
  void* In(const Paths& patterns) {
    for (const std::string& pattern : patterns) {
      places_.push_back(pattern.empty() ? "the loader's path" : pattern);
      for (const int version : name_.versions) {
        for (const std::string& folder : pattern.empty() ? Paths{""} : Matching(pattern + "/")) {
          if (void* handle = Open(folder, version)) return handle;
        }
      }
      if (pattern.empty()) continue;
      for (const std::string& path : Matching(fmt::format("{}/{}.*", pattern, name_.files.back()))) {
        if (std::count(path.begin() + static_cast<ptrdiff_t>(path.rfind('/')), path.end(), '.') == 2)
          seen_.push_back(path);
      }
    }
    return nullptr;
  }

  std::string Failure(bool has_wheels) const {
    Paths wanted;
    for (const int version : name_.versions) wanted.push_back(fmt::format("{}.{}", name_.files.back(), version));
    return fmt::format(
        "cannot load {}: looked for {} in {}{}{}{}. Install it, or set {} to its path", name_.title,
        Join(wanted, " or "), Join(places_, ", "), has_wheels ? "" : ", and the active Python has no nvidia-* wheels",
        seen_.empty() ? "" : "; there is " + Join(seen_, ", "), fault_.empty() ? "" : "; " + fault_, name_.variable);
  }

 private:
  void* Open(const std::string& folder, int version) {
    const auto path_of = [&](const char* file) { return fmt::format("{}{}.{}", folder, file, version); };
    if (!folder.empty() && !io::PathExists(path_of(name_.files.back()))) return nullptr;
    void* handle = nullptr;
    for (const char* file : name_.files) handle = dlopen(path_of(file).c_str(), RTLD_NOW);
    if (handle == nullptr && !folder.empty()) fault_ = dlerror();
    if (handle != nullptr) VLog(1, "Loaded {} from {}", name_.title, path_of(name_.files.back()));
    return handle;
  }

  const NvidiaLibrary::Name& name_;
  Paths places_;
  Paths seen_;
  std::string fault_;
};

}  // namespace

NvidiaLibrary::NvidiaLibrary(const Name& name) {
  if (const char* path = std::getenv(name.variable)) {
    handle_ = dlopen(path, RTLD_NOW);
    if (handle_ == nullptr) failure_ = fmt::format("cannot load {} from {}: {}", name.title, name.variable, dlerror());
    return;
  }
  Search search(name);
  handle_ = search.In({""});
  if (handle_ == nullptr) handle_ = search.In(ToolkitFolders());
  if (handle_ != nullptr) return;
  static const Paths wheels = WheelFolders();
  handle_ = search.In(wheels);
  if (handle_ == nullptr) failure_ = search.Failure(!wheels.empty());
}

void* NvidiaLibrary::Find(const char* function) const {
  if (handle_ == nullptr) Fail(ErrorKind::kDevice, "{}", failure_);
  void* found = dlsym(handle_, function);
  if (found == nullptr) Fail(ErrorKind::kDevice, "one of NVIDIA's libraries is too old: {}", dlerror());
  return found;
}

}  // namespace doppio::cuda
