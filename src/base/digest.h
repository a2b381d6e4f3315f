#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include "base/random.h"

namespace doppio {

// A 64-bit fingerprint for noticing that something has changed. It is no defence against changes made to fool it.
class Digest {
 public:
  Digest& Add(uint64_t value) {
    state_ = RandomStream(static_cast<int64_t>(state_)).Bits(value);
    return *this;
  }

  Digest& Add(std::string_view bytes) {
    uint64_t sum = 0;
    for (size_t at = 0; at < bytes.size(); at += sizeof sum) {
      uint64_t word = 0;
      std::memcpy(&word, bytes.data() + at, bytes.size() - at < sizeof word ? bytes.size() - at : sizeof word);
      sum = (sum ^ word ^ (sum >> 29)) * 0x9E3779B97F4A7C15;
    }
    return Add(sum).Add(bytes.size());
  }

  Digest& Add(std::span<const float> values) {
    return Add(std::string_view(reinterpret_cast<const char*>(values.data()), values.size_bytes()));
  }

  uint64_t value() const { return state_; }
  std::string ToString() const { return std::to_string(state_); }

 private:
  uint64_t state_ = 0;
};

}  // namespace doppio
