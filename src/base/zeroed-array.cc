#include "base/zeroed-array.h"

#include <sys/mman.h>

#include <cstdlib>
#include <new>

namespace doppio {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

}  // namespace

ZeroedBytes AllocateZeroed(size_t size) {
  const bool large = size >= kHugePage;
  void* bytes = large ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                      : std::calloc(size + 1, 1);
  if (bytes == nullptr || bytes == MAP_FAILED) throw std::bad_alloc();
  if (large) madvise(bytes, size, MADV_HUGEPAGE);
  return {bytes, {size}};
}

void ZeroedBytesDeleter::operator()(void* bytes) const {
  if (size >= kHugePage) {
    munmap(bytes, size);
  } else {
    std::free(bytes);
  }
}

}  // namespace doppio
