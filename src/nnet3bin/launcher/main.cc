// Every tool is a link to this program.
//
// OpenMP and OpenBLAS read their settings from the environment while they are being loaded, before main() of a program
// that links them. So the launcher links neither: it sets our defaults, loads the tools, and takes the defaults away
// again, so that commands in pipes see the user's own environment.

#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>

namespace {

struct Default {
  const char* name;
  const char* value;
  const char* unless;  // A second variable by which the user may have chosen already.
  bool applied = false;
};

}  // namespace

int main(int argc, char** argv) {
  std::array<Default, 2> defaults{{
      // Idle threads sleep after about 0.1 ms. Longer spinning starves the jobs that recipes run side by side.
      {"GOMP_SPINCOUNT", "5000", "OMP_WAIT_POLICY"},
      // Products are divided among our own threads, so OpenBLAS need not start any.
      {"OPENBLAS_NUM_THREADS", "1", "OPENBLAS_NUM_THREADS"},
  }};
  for (Default& setting : defaults) {
    if (std::getenv(setting.name) != nullptr || std::getenv(setting.unless) != nullptr) continue;
    setting.applied = setenv(setting.name, setting.value, 0) == 0;
  }
  void* tools = dlopen("libdoppio-tools.so", RTLD_LAZY | RTLD_GLOBAL);
  for (const Default& setting : defaults) {
    if (setting.applied) unsetenv(setting.name);
  }
  void* entry = tools != nullptr ? dlsym(tools, "DoppioRunTool") : nullptr;
  if (entry == nullptr) {
    std::fprintf(stderr, "ERROR (%s) cannot load Doppio's libraries: %s\n", argv[0], dlerror());
    return 255;
  }
  return reinterpret_cast<int (*)(int, char**)>(entry)(argc, argv);
}
