// What the fuzzers run, and what the property tests run on a fixed set of mutations.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/random.h"

namespace doppio::testing {

using Seeds = std::vector<std::string>;

struct FuzzTarget {
  std::string_view name;

  // Parses any bytes, and goes on to use the result. Anything but a return or an Error is a fault. It runs no command
  // and opens no path that the bytes name.
  void (*run)(std::string_view bytes);

  Seeds (*seeds)();  // Inputs on which it returns.
};

extern const FuzzTarget kConfigTarget, kXconfigTarget, kModelTarget;
extern const FuzzTarget kArchiveTarget, kEgsTarget, kAudioTarget;
extern const FuzzTarget kLatticeTarget, kArpaTarget, kPublishedTarget, kUntidyTarget;

inline const std::vector<const FuzzTarget*> kFuzzTargets{
    &kConfigTarget,  &kXconfigTarget, &kModelTarget, &kArchiveTarget,   &kEgsTarget,
    &kLatticeTarget, &kArpaTarget,    &kAudioTarget, &kPublishedTarget, &kUntidyTarget};

// One change that respects the grain of our files: a number becomes an extreme one, a word or line is dropped, repeated
// or taken from one of the donors, or the end is cut off.
void Mutate(std::string& bytes, std::span<const std::string> donors, Random& random);

}  // namespace doppio::testing
