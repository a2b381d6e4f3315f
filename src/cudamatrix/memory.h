// Device memory. On the CPU back end that is aligned host memory, but code outside src/cudamatrix must not rely on it.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/function-ref.h"
#include "cudamatrix/views.h"

namespace doppio {

namespace cudamatrix {
class Backend;
}

// Zeroed at first, and aligned to a cache line. A request that the device cannot meet is an Error with the size.
class DeviceBytes {
 public:
  static constexpr size_t kAlignment = 64;

  DeviceBytes() = default;
  explicit DeviceBytes(size_t size);
  DeviceBytes(const DeviceBytes& other);
  DeviceBytes(DeviceBytes&& other) noexcept { swap(other); }
  DeviceBytes& operator=(DeviceBytes other) noexcept {
    swap(other);
    return *this;
  }
  ~DeviceBytes();

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }

  // False for a buffer that has outlived a change of device.
  bool IsOnActiveDevice() const;

 private:
  void swap(DeviceBytes& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(owner_, other.owner_);
  }

  std::byte* data_ = nullptr;
  size_t size_ = 0;
  cudamatrix::Backend* owner_ = nullptr;
};

void UploadBytes(const void* host, void* device, size_t size);

// Makes the host wait for the device.
void DownloadBytes(const void* device, void* host, size_t size);

// The same, but it does not wait for the work that `meanwhile` asks for, so the host can go on beside that.
void DownloadBytes(const void* device, void* host, size_t size, FunctionRef<void()> meanwhile);

template <typename T>
void Upload(std::span<const std::type_identity_t<T>> host, std::span<T> device) {
  UploadBytes(host.data(), device.data(), host.size_bytes());
}

template <typename T>
std::vector<std::remove_const_t<T>> Download(std::span<T> device) {
  std::vector<std::remove_const_t<T>> host(device.size());
  DownloadBytes(device.data(), host.data(), device.size_bytes());
  return host;
}

template <typename T>
class CuArray {
 public:
  CuArray() = default;
  explicit CuArray(size_t size) : bytes_(size * sizeof(T)) {}
  explicit CuArray(const std::vector<T>& host) : CuArray(host.size()) { Upload(host, View()); }

  size_t size() const { return bytes_.size() / sizeof(T); }
  bool empty() const { return size() == 0; }
  std::span<T> View() { return {reinterpret_cast<T*>(bytes_.data()), size()}; }
  std::span<const T> View() const { return {reinterpret_cast<const T*>(bytes_.data()), size()}; }

  // The first `count` elements, for use as a buffer. If the array has to grow, its contents are lost.
  std::span<T> Reserve(size_t count) {
    if (count > size() || !bytes_.IsOnActiveDevice()) {
      bytes_ = DeviceBytes();  // First, so that both blocks are never held at once.
      bytes_ = DeviceBytes(count * sizeof(T));
    }
    return View().first(count);
  }

 private:
  DeviceBytes bytes_;
};

using CuVector = CuArray<float>;

// Hands out pieces of a few large blocks, which never move.
class Arena {
 public:
  // Zeroed, unless the arena has been rewound.
  template <typename T>
  std::span<T> Array(size_t count) {
    return {reinterpret_cast<T*>(Take(count * sizeof(T))), count};
  }
  CuSubVector Vector(size_t count) { return Array<float>(count); }
  CuSubMatrix Matrix(Shape shape) { return {Vector(shape.size()).data(), shape}; }
  CuSubMatrix Matrix(int32_t rows, int32_t cols) { return Matrix({1, rows, cols}); }

  template <typename T>
  std::span<const T> Keep(const std::vector<T>& host) {
    const std::span<T> device = Array<T>(host.size());
    Upload(host, device);
    return device;
  }

  // Takes back everything, for use as scratch space. After the largest use has been seen once, nothing is allocated.
  void Rewind();

 private:
  std::byte* Take(size_t size);

  std::vector<DeviceBytes> blocks_;
  size_t used_ = 0;  // Of the last block.
};

}  // namespace doppio
