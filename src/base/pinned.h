#pragma once

namespace doppio {

// The base of a class that can be neither copied nor moved, since it owns a resource or others point into it.
class Pinned {
 public:
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;

 protected:
  Pinned() = default;
  ~Pinned() = default;
};

}  // namespace doppio
