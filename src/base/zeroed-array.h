#pragma once

#include <cstddef>
#include <memory>

namespace doppio {

struct ZeroedBytesDeleter {
  size_t size = 0;
  void operator()(void* bytes) const;
};
using ZeroedBytes = std::unique_ptr<void, ZeroedBytesDeleter>;
ZeroedBytes AllocateZeroed(size_t size);

// A fixed number of plain values, zero at first. A large one takes memory only where it is touched, and in huge pages,
// which make random access quicker.
template <typename T>
class ZeroedArray {
 public:
  ZeroedArray() = default;
  explicit ZeroedArray(size_t size) : bytes_(AllocateZeroed(size * sizeof(T))), size_(size) {}

  size_t size() const { return size_; }
  T* data() const { return static_cast<T*>(bytes_.get()); }
  T& operator[](size_t i) const { return data()[i]; }

 private:
  ZeroedBytes bytes_;
  size_t size_ = 0;
};

}  // namespace doppio
