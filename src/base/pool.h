#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace doppio {

// Objects that serve one thread at a time and are costly to make. There are as many as were ever in use at once.
template <typename T>
class Pool {
 public:
  // Returns its object when it dies, which must be before the pool does.
  using Lease = std::unique_ptr<T, std::function<void(T*)>>;

  // The arguments are for T's constructor, if no object is free.
  template <typename... Args>
  Lease Take(const Args&... args) const {
    std::unique_ptr<T> object = TakeFree();
    if (object == nullptr) object = std::make_unique<T>(args...);
    return Lease(object.release(), [this](T* returned) {
      const std::lock_guard lock(mutex_);
      free_.emplace_back(returned);
    });
  }

 private:
  std::unique_ptr<T> TakeFree() const {
    const std::lock_guard lock(mutex_);
    if (free_.empty()) return nullptr;
    std::unique_ptr<T> object = std::move(free_.back());
    free_.pop_back();
    return object;
  }

  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<T>> free_;
};

}  // namespace doppio
