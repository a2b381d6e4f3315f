// Counter-based random numbers. A draw is a pure function of a key and a counter, in integer arithmetic, so it is the
// same on any number of threads and on any device, and it can be repeated.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <string_view>
#include <utility>

namespace doppio {

class RandomStream {
 public:
  constexpr RandomStream() = default;
  constexpr explicit RandomStream(int64_t seed) : key_(Mix(static_cast<uint64_t>(seed) + kGolden)) {}

  // An independent stream, for example for one step, one component or one utterance.
  constexpr RandomStream Fork(int64_t label) const {
    RandomStream child;
    child.key_ = Mix(~key_ ^ Mix(static_cast<uint64_t>(label) + kGolden));
    return child;
  }
  constexpr RandomStream Fork(std::string_view label) const {
    uint64_t hash = 0xCBF29CE484222325;  // FNV-1a
    for (const char c : label) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3;
    return Fork(static_cast<int64_t>(hash));
  }

  constexpr uint64_t Bits(uint64_t counter) const { return Mix(key_ + (counter + 1) * kGolden); }

  // Uniform on [0, 1).
  constexpr float Uniform(uint64_t counter) const { return static_cast<float>(Bits(counter) >> 40) * 0x1p-24F; }

  // Uniform on low..high, both included.
  constexpr int32_t Integer(uint64_t counter, int32_t low, int32_t high) const {
    const auto choices = static_cast<uint64_t>(int64_t{high} - low + 1);
    return static_cast<int32_t>(low + static_cast<int64_t>(((Bits(counter) >> 32) * choices) >> 32));
  }

  // Standard normal, by the Box-Muller transform.
  float Gaussian(uint64_t counter) const {
    const uint64_t bits = Bits(counter);
    const float radius = std::sqrt(-2 * std::log(static_cast<float>((bits >> 40) + 1) * 0x1p-24F));
    return radius * std::cos(2 * std::numbers::pi_v<float> * static_cast<float>(bits & 0xFFFFFF) * 0x1p-24F);
  }

 private:
  static constexpr uint64_t kGolden = 0x9E3779B97F4A7C15;

  static constexpr uint64_t Mix(uint64_t z) {  // The output function of SplitMix64.
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }

  uint64_t key_ = 0;
};

// A stream with its own counter, for code that draws one number after another.
class Random {
 public:
  explicit Random(RandomStream stream) : stream_(stream) {}
  explicit Random(int64_t seed) : stream_(seed) {}

  uint64_t Bits() { return stream_.Bits(counter_++); }
  float Uniform() { return stream_.Uniform(counter_++); }
  int32_t Integer(int32_t low, int32_t high) { return stream_.Integer(counter_++, low, high); }
  float Gaussian() { return stream_.Gaussian(counter_++); }
  bool Chance(double probability) { return Uniform() < probability; }

  // Unlike std::shuffle, this gives the same order with every standard library.
  template <typename Container>
  void Shuffle(Container& items) {
    for (auto i = static_cast<int32_t>(items.size()) - 1; i > 0; --i) std::swap(items[i], items[Integer(0, i)]);
  }

 private:
  RandomStream stream_;
  uint64_t counter_ = 0;
};

}  // namespace doppio
