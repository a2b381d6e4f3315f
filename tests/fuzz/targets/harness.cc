#include "fuzz/targets/harness.h"

#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "base/error.h"

// Takes the C library's place, so that the machine seems to have 4 MB. A valid input that asks for gigabytes is then
// refused at once by CheckMemoryFor, and a large allocation that does happen is one that nothing has checked.
extern "C" int sysinfo(struct sysinfo* info) noexcept {
  *info = {.totalram = 4 << 20, .mem_unit = 1};
  return 0;
}

namespace doppio::testing {

MemoryFile::MemoryFile(std::string_view bytes) : descriptor_(memfd_create("fuzz", MFD_CLOEXEC)) {
  Require(descriptor_ >= 0 && write(descriptor_, bytes.data(), bytes.size()) == std::ssize(bytes), "memory for a file");
}

MemoryFile::~MemoryFile() { close(descriptor_); }

std::string MemoryFile::path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }

std::vector<std::string> SplitParts(std::string_view bytes, size_t count) {
  std::vector<std::string> parts(count);
  for (std::string& part : parts) {
    part = bytes.substr(0, bytes.find(kNextPart));
    bytes.remove_prefix(std::min(bytes.size(), part.size() + kNextPart.size()));
  }
  return parts;
}

void Attempt(FunctionRef<void()> step) {
  try {
    step();
  } catch (const Error&) {
    return;
  }
}

void Require(bool holds, std::string_view claim) {
  if (!holds) throw std::logic_error(fmt::format("expected {}", claim));
}

void RunChosen(std::string_view bytes, const std::vector<void (*)(std::string_view)>& choices) {
  if (!bytes.empty()) choices[static_cast<unsigned char>(bytes[0] - 'a') % choices.size()](bytes.substr(1));
}

void CheckRewrite(FunctionRef<std::string(bool)> write, FunctionRef<std::string(std::string, bool)> read_and_write) {
  for (const bool binary : {true, false}) {
    const std::string bytes = write(binary);
    try {
      Require(read_and_write(bytes, binary) == bytes || !binary, "the same bytes when written again");
    } catch (const Error& error) {
      Require(false, fmt::format("to read what was written with binary={}, but: {}", binary, error.what()));
    }
  }
}

}  // namespace doppio::testing
