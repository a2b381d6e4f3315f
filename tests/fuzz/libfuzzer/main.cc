// The program that tools/fuzz.sh runs. It takes libFuzzer's flags, and $DOPPIO_FUZZ_TARGET chooses the target. If
// $DOPPIO_FUZZ_SEEDS names a folder, the target's seeds are written there first.

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "base/context.h"
#include "fuzz/targets/harness.h"
#include "fuzz/targets/targets.h"

namespace {

using doppio::testing::FuzzTarget;

const FuzzTarget* target = nullptr;
doppio::testing::Seeds seeds;

}  // namespace

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("DOPPIO_FUZZ_TARGET");
  std::string names;
  for (const FuzzTarget* candidate : doppio::testing::kFuzzTargets) {
    if (name != nullptr && candidate->name == name) target = candidate;
    names += fmt::format(" {}", candidate->name);
  }
  if (target == nullptr) {
    std::fprintf(stderr, "Set DOPPIO_FUZZ_TARGET to one of:%s\n", names.c_str());
    std::exit(1);
  }
  static const doppio::Context context{.threads = 1};
  static const doppio::ContextScope scope(context);
  seeds = target->seeds();
  const char* folder = std::getenv("DOPPIO_FUZZ_SEEDS");
  for (size_t i = 0; i < seeds.size() && folder != nullptr; ++i) {
    std::ofstream(fmt::format("{}/seed-{}", folder, i), std::ios::binary) << seeds[i];
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  doppio::testing::Attempt([&] { target->run({reinterpret_cast<const char*>(data), size}); });
  return 0;
}

// Half of the changes are libFuzzer's own, which work on bytes and learn from comparisons.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned int seed) {
  doppio::Random random(seed);
  if (random.Chance(0.5)) return LLVMFuzzerMutate(data, size, max_size);
  std::string bytes(data, data + size);
  doppio::testing::Mutate(bytes, seeds, random);
  size = std::min(bytes.size(), max_size);
  std::memcpy(data, bytes.data(), size);
  return size;
}
