#include "base/text.h"
#include "support/expect.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

// Runs a suite whose only test is skipped, and which GoogleTest would therefore call passed.
CommandResult RunWithSkip(std::string_view reason, std::string_view environment) {
  const Workspace build;
  build.Write("output", fmt::format("a.cc:7: Skipped\n{}\n[==========] 1 test from 1 test suite ran.\n[  PASSED  ] 0 "
                                    "tests.\n[  SKIPPED ] 1 test.\n",
                                    reason));
  build.Write("CTestTestfile.cmake", "add_test(a cat output)\nset_tests_properties(a PROPERTIES LABELS unit)\n");
  return build.Try(fmt::format("{} {} . unit 1", environment, ShellQuote(SourcePath("tools/run-tests.sh"))));
}

TEST(RunTests, FailsOnAnUnexpectedSkipOnlyWhenAskedTo) {
  const CommandResult strict = RunWithSkip("it needs Open MPI", "DOPPIO_SKIPS=expected");
  EXPECT_EQ(strict.status, 1);
  EXPECT_THAT(strict.out, Mentions("it needs Open MPI (not in", "0 passed, 1 failed, 0 skipped"));
  EXPECT_EQ(RunWithSkip("it needs AVX-512", "DOPPIO_SKIPS=expected").status, 0);
  EXPECT_EQ(RunWithSkip("it needs Open MPI", "DOPPIO_SKIPS=").status, 0);
}

}  // namespace

}  // namespace doppio::testing
