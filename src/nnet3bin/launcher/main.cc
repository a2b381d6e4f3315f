// Every tool is a link to this program.
//
// OpenMP and OpenBLAS read their settings from the environment while they are being loaded, before main() of a program
// that links them. So the launcher links neither: it sets our defaults, loads the tools, and takes the defaults away
// again, so that commands in pipes see the user's own environment.

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

namespace {

// Sets a variable for as long as it lives.
class Setting {
 public:
  Setting(const char* name, const char* value) : name_(name) {
    if (const char* users = std::getenv(name)) users_ = strdup(users);
    if (value != nullptr) setenv(name, value, 1);
  }
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() {
    users_ != nullptr ? setenv(name_, users_, 1) : unsetenv(name_);
    std::free(users_);
  }

 private:
  const char* name_;
  char* users_ = nullptr;
};

// Otherwise the first file that is opened would take the number, and get the log or the results. Input and output are
// opened the wrong way round, so that using them still fails.
void OccupyClosedDescriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
  if (fcntl(STDERR_FILENO, F_GETFD) < 0) open("/dev/null", O_WRONLY);
}

void* LoadTools() {
  // Idle threads sleep after about 0.1 ms. Longer spinning starves the jobs that recipes run side by side.
  const bool chosen = std::getenv("GOMP_SPINCOUNT") != nullptr || std::getenv("OMP_WAIT_POLICY") != nullptr;
  const Setting spinning("GOMP_SPINCOUNT", chosen ? nullptr : "5000");
  // The library never uses OpenBLAS's threads, so starting them would only cost time.
  const Setting blas("OPENBLAS_NUM_THREADS", "1");
  return dlopen("libdoppio-tools.so", RTLD_LAZY | RTLD_GLOBAL);
}

}  // namespace

int main(int argc, char** argv) {
  OccupyClosedDescriptors();
  void* tools = LoadTools();
  void* entry = tools != nullptr ? dlsym(tools, "DoppioRunTool") : nullptr;
  if (entry == nullptr) {
    std::fprintf(stderr, "ERROR (%s) cannot load Doppio's libraries: %s\n", argv[0], dlerror());
    return 255;
  }
  return reinterpret_cast<int (*)(int, char**)>(entry)(argc, argv);
}
