#include <gtest/gtest.h>

#include "support/outcomes.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

TEST(ComputeWer, AReferenceIsNotScoredTwice) {
  const Workspace work;
  work.Write("ref", "a one\nb two\na one\n");
  work.Write("hyp", "a one\nb too\n");
  ExpectRefusal(work, "compute-wer ark:ref ark:hyp", {"ark:ref", "'a'", "repeated"});
}

TEST(ComputeWer, ANoBreakSpacePartsWordsAndIsNamedInAKey) {
  const Workspace work;
  work.Write("ref", "a one\u00A0two\nb three\n");
  work.Write("hyp", "a one two\nb\u202Fthree\n");
  const CommandResult result = work.Run("compute-wer --mode=all ark:ref ark:hyp");
  EXPECT_THAT(result.out, ::testing::HasSubstr("[ 1 / 3,"));
  ExpectWarning(result.err, {"hyp: 'b\u202Fthree'", "no-break space"});
}

}  // namespace
}  // namespace doppio::testing
