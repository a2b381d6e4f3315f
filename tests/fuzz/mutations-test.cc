// A fixed, quick sample of what the fuzzers do.

#include <cstdio>
#include <utility>

#include "base/text.h"
#include "fuzz/targets/targets.h"
#include "support/context.h"
#include "support/expect.h"

namespace doppio::testing {
namespace {

// Thousands of warnings would bury a failure's message.
class Mutations : public ::testing::TestWithParam<const FuzzTarget*> {
 protected:
  ~Mutations() override { std::fclose(std::exchange(stderr, real_stderr_)); }

  // Whether the input was accepted.
  static bool Survives(const std::string& bytes) {
    try {
      return ErrorOf([&] { GetParam()->run(bytes); }) == "no error";
    } catch (const std::exception& fault) {
      ADD_FAILURE() << fault.what() << " on " << ::testing::PrintToString(bytes);
      return false;
    }
  }

  const Seeds seeds_ = GetParam()->seeds();

 private:
  const ScopedThreads one_thread_{1};
  FILE* real_stderr_ = std::exchange(stderr, std::fopen("/dev/null", "w"));
};

TEST_P(Mutations, StartFromValidInputs) {
  for (const std::string& seed : seeds_) {
    EXPECT_EQ(ErrorOf([&] { GetParam()->run(seed); }), "no error") << Printable(seed, 400);
  }
}

TEST_P(Mutations, GiveAResultOrAnError) {
  constexpr int kTrials = 1000;
  Random random(0);
  int accepted = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::string bytes = seeds_[trial % seeds_.size()];
    do {
      Mutate(bytes, seeds_, random);
    } while (random.Chance(0.3));
    accepted += Survives(bytes) ? 1 : 0;
  }
  EXPECT_GT(accepted, kTrials / 50) << "the mutations no longer get past the parser";
  EXPECT_LT(accepted, kTrials * 9 / 10);
}

TEST_P(Mutations, OfLengthGiveAResultOrAnError) {
  constexpr size_t kCuts = 500;
  Random random(0);
  for (size_t cut = 0; cut < kCuts; ++cut) {
    const std::string& seed = seeds_[cut % seeds_.size()];
    Survives(seed.substr(0, random.Bits() % seed.size()));
  }
}

INSTANTIATE_TEST_SUITE_P(Fuzz, Mutations, ::testing::ValuesIn(kFuzzTargets),
                         [](const auto& about) { return std::string(about.param->name); });

TEST(FuzzTargets, FollowNoNameInTheirInput) {
  for (const std::string key : {"matrix", "vector", "scales", "bias"}) {
    EXPECT_THAT(ErrorOf([&] { kConfigTarget.run("component name=a " + key + " = x"); }), Mentions("opens no files"));
  }
  EXPECT_THAT(ErrorOf([] { kXconfigTarget.run("input name=a dim=2\nrelu-layer name=b ng-affine-options='matrix=x'"); }),
              Mentions("opens no files"));
  EXPECT_THAT(ErrorOf([] { kConfigTarget.run("component name=a new-key='true |'"); }), Mentions("runs no commands"));
}

}  // namespace
}  // namespace doppio::testing
