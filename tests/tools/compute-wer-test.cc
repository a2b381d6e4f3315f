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

TEST(ComputeWer, ANoBreakSpaceIsNamed) {
  const Workspace work;
  work.Write("ref", "a one\u00A0two\nb three\n");
  work.Write("hyp", "a one two\nb\u202Fthree\n");
  const std::string log = work.Run("compute-wer --mode=all ark:ref ark:hyp").err;
  ExpectWarning(log, {"ref: 'one\u00A0two'", "no-break space"});
  ExpectWarning(log, {"hyp: 'b\u202Fthree'", "no-break space"});
}

}  // namespace
}  // namespace doppio::testing
