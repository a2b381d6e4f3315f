#pragma once

#include <cstdlib>
#include <memory>
#include <new>

namespace doppio {

// A fixed number of plain values, zero at first. The pages of a large one take memory only once they are touched.
template <typename T>
class ZeroedArray {
 public:
  ZeroedArray() = default;
  explicit ZeroedArray(size_t size) : values_(static_cast<T*>(std::calloc(size + 1, sizeof(T)))), size_(size) {
    if (values_ == nullptr) throw std::bad_alloc();
  }

  size_t size() const { return size_; }
  T* data() const { return values_.get(); }
  T& operator[](size_t i) const { return data()[i]; }

 private:
  struct Free {
    void operator()(T* values) const { std::free(values); }
  };
  std::unique_ptr<T, Free> values_;
  size_t size_ = 0;
};

}  // namespace doppio
