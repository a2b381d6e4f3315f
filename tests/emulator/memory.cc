// Device memory is cut from one reserved range, whose addresses are never used twice. Where the processor has
// protection keys, opening and closing all of it is one instruction; elsewhere it is a system call per allocation.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <map>

#include "base/integer-math.h"
#include "emulator/device-code.h"
#include "emulator/emulator.h"

namespace doppio::emulator {
namespace {

constexpr size_t kReserved = size_t{1} << 40;
constexpr size_t kAlignment = 256;  // As cudaMalloc's.
constexpr int kNanByte = 0xFF;
constexpr int kPrivate = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

struct Allocation {
  std::byte* pages;
  size_t page_bytes;
  size_t size;
};

void OnSegmentationFault(int signal, siginfo_t* info, void* context);

struct Heap {
  Heap() {
    if (base == MAP_FAILED) Fault("cannot reserve addresses");
    struct sigaction action {};
    action.sa_sigaction = OnSegmentationFault;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, nullptr);
  }

  void Protect(const Allocation& allocation, bool open) const {
    const int access = open || key >= 0 ? PROT_READ | PROT_WRITE : PROT_NONE;
    const int status = key >= 0 ? pkey_mprotect(allocation.pages, allocation.page_bytes, access, key)
                                : mprotect(allocation.pages, allocation.page_bytes, access);
    if (status != 0) Fault("cannot protect its memory");
  }

  void Open(bool open) const {
    if (key >= 0) {
      pkey_set(key, open ? 0 : PKEY_DISABLE_ACCESS);
      return;
    }
    for (const auto& [data, allocation] : allocations) Protect(allocation, open);
  }

  std::byte* base = static_cast<std::byte*>(mmap(nullptr, kReserved, PROT_NONE, kPrivate, -1, 0));
  size_t page = sysconf(_SC_PAGESIZE);
  int key = std::getenv("DOPPIO_EMULATED_WITHOUT_KEYS") == nullptr ? pkey_alloc(0, PKEY_DISABLE_ACCESS) : -1;
  size_t used = 0;
  size_t in_use = 0;
  int depth = 0;  // Of DeviceAccess.
  std::map<const std::byte*, Allocation> allocations;
};

Heap& TheHeap() {
  static auto* const heap = new Heap;
  return *heap;
}

void OnSegmentationFault(int signal, siginfo_t* info, void* /*context*/) {
  if (TheHeap().depth > 0) Fault("device code went out of bounds");
  if (IsDeviceAddress(info->si_addr)) Fault("the host touched device memory");
  std::signal(signal, SIG_DFL);
}

void CheckUntouched(const std::byte* begin, const std::byte* end) {
  if (begin == end || (*begin == std::byte{kNanByte} && std::memcmp(begin, begin + 1, end - begin - 1) == 0)) return;
  Fault("device code wrote out of bounds");
}

}  // namespace

void Fault(std::string_view what) {
  for (const std::string_view part : {std::string_view("emulated GPU: "), what, std::string_view("\n")}) {
    if (write(STDERR_FILENO, part.data(), part.size()) < 0) break;
  }
  std::abort();
}

std::byte* NewDeviceMemory(size_t size) {
  Heap& heap = TheHeap();
  const Allocation allocation{heap.base + heap.used + heap.page, RoundUp(size, heap.page), size};
  heap.used += allocation.page_bytes + heap.page;
  if (heap.used + heap.page > kReserved) Fault("it has run out of addresses");
  if (mprotect(allocation.pages, allocation.page_bytes, PROT_READ | PROT_WRITE) != 0) return nullptr;
  std::memset(allocation.pages, kNanByte, allocation.page_bytes);
  heap.Protect(allocation, false);
  std::byte* const data = allocation.pages + allocation.page_bytes - RoundUp(size, kAlignment);
  heap.allocations[data] = allocation;
  heap.in_use += size;
  return data;
}

bool DeleteDeviceMemory(void* data) {
  Heap& heap = TheHeap();
  const auto found = heap.allocations.find(static_cast<std::byte*>(data));
  if (found == heap.allocations.end()) return false;
  const Allocation allocation = found->second;
  heap.key >= 0 ? heap.Open(true) : heap.Protect(allocation, true);
  CheckUntouched(allocation.pages, found->first);
  if (heap.key >= 0) heap.Open(false);
  heap.in_use -= allocation.size;
  heap.allocations.erase(found);
  return mmap(allocation.pages, allocation.page_bytes, PROT_NONE, kPrivate | MAP_FIXED, -1, 0) != MAP_FAILED;
}

size_t DeviceMemoryInUse() { return TheHeap().in_use; }

bool IsDeviceAddress(const void* address) {
  return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(TheHeap().base) < kReserved;
}

bool IsDeviceRange(const void* data, size_t size) {
  const auto& allocations = TheHeap().allocations;
  auto after = allocations.upper_bound(static_cast<const std::byte*>(data));
  if (after == allocations.begin()) return false;
  const auto& [begin, allocation] = *--after;
  return static_cast<size_t>(static_cast<const std::byte*>(data) - begin) + size <= allocation.size;
}

// Stacks and heaps lie high, where no pair of sizes is likely to point at a mapped page.
void RefuseHostPointers(const void* argument, size_t size) {
  for (size_t at = 0; at + sizeof(uintptr_t) <= size; at += sizeof(uintptr_t)) {
    uintptr_t word = 0;
    std::memcpy(&word, static_cast<const std::byte*>(argument) + at, sizeof(word));
    if (word >> 46 == 0 || word >> 48 != 0 || IsDeviceAddress(reinterpret_cast<void*>(word))) continue;
    if (IsPinned(reinterpret_cast<void*>(word), 1)) continue;
    unsigned char resident = 0;
    if (mincore(reinterpret_cast<void*>(word - word % TheHeap().page), 1, &resident) == 0) {
      Fault("a kernel was given a pointer to the host's memory");
    }
  }
}

DeviceAccess::DeviceAccess() {
  if (TheHeap().depth++ == 0) TheHeap().Open(true);
}

DeviceAccess::~DeviceAccess() {
  Heap& heap = TheHeap();
  if (--heap.depth > 0) return;
  for (const auto& [data, allocation] : heap.allocations) {
    CheckUntouched(data + allocation.size, allocation.pages + allocation.page_bytes);
  }
  heap.Open(false);
}

}  // namespace doppio::emulator
