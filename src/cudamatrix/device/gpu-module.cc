#include "cudamatrix/device/gpu-module.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "base/log.h"
#include "base/module.h"
#include "base/pinned.h"

namespace doppio::cudamatrix {
namespace {

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// Empty if the driver has a card, or a fault that the module will put into words.
std::string WhyNoCard() {
  constexpr int kStubLibrary = 34;  // Values of CUresult.
  constexpr int kNoDevice = 100;
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  void* init = driver != nullptr ? dlsym(driver, "cuInit") : nullptr;
  const int status = init != nullptr ? reinterpret_cast<int (*)(unsigned)>(init)(0) : kStubLibrary;
  const bool hidden = std::getenv("CUDA_VISIBLE_DEVICES") != nullptr && Environment("CUDA_VISIBLE_DEVICES").empty();
  if (status == kStubLibrary && !hidden && access("/dev/nvidia0", F_OK) == 0)
    Fail(ErrorKind::kDevice, "this machine has a GPU, but the loader's path lacks the driver's libcuda.so.1");
  if (status == kStubLibrary) return "there is no NVIDIA driver";
  return status == kNoDevice ? "there is no GPU" : "";
}

// Jobs that start together choose one after another, so each sees the memory that those before it have taken. Without
// the lock they only spread less well.
class ChoiceLock : Pinned {
 public:
  ChoiceLock() {
    constexpr int kPatience = 600;
    constexpr int kMicroseconds = 100000;
    std::string host(256, '\0');
    gethostname(host.data(), host.size() - 1);
    file_ = open(fmt::format("{}/lock-{}", GpuCacheFolder(), host.c_str()).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    for (int i = 0; i < kPatience && flock(file_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; ++i) {
      usleep(kMicroseconds);
    }
  }
  ~ChoiceLock() {
    if (file_ >= 0) close(file_);
  }

 private:
  int file_ = -1;
};

}  // namespace

std::string GpuCacheFolder() {
  std::string folder = Environment("XDG_CACHE_HOME");
  if (folder.empty()) folder = Environment("HOME") + "/.cache";
  for (const char* part : {"", "/doppio", "/gpu"}) mkdir(folder.append(part).c_str(), 0777);
  return folder;
}

OpenedGpu LoadGpu(CardChoice choice, bool wait) {
  std::string path = Environment("DOPPIO_CUDA_MODULE");
  struct stat file {};
  if (path.empty()) {
    if (std::string why_not = WhyNoCard(); !why_not.empty()) return {nullptr, std::move(why_not)};
    path = LibraryFolder() + "libdoppio-cuda.so";
    if (stat(path.c_str(), &file) != 0)
      Fail(ErrorKind::kDevice, "this machine has a GPU, but {} is missing; build Doppio with the CUDA toolkit", path);
  }
  void* module = dlopen(path.c_str(), RTLD_NOW);
  void* entry = module != nullptr ? dlsym(module, "DoppioOpenGpu") : nullptr;
  if (entry == nullptr) Fail(ErrorKind::kDevice, "cannot load the CUDA back end: {}", dlerror());
  stat(path.c_str(), &file);

  for (bool said = false;; said = true) {
    GpuAbsence absence{};
    Gpu* gpu = nullptr;
    {
      const ChoiceLock lock;
      gpu = reinterpret_cast<decltype(&DoppioOpenGpu)>(entry)(choice, &absence);
    }
    if (gpu != nullptr)
      return {gpu, "", fmt::format("{} {}.{}", file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec)};
    if (absence == GpuAbsence::kNoCard) return {nullptr, "there is no GPU"};
    if (!wait)
      Fail(ErrorKind::kDevice,
           "other processes hold every GPU in exclusive mode, and only `use_gpu`=wait waits for one");
    if (!said) Log("Waiting for a GPU: other processes hold them all in exclusive mode");
    sleep(1);
  }
}

}  // namespace doppio::cudamatrix
