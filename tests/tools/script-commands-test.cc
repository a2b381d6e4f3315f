#include "support/expect.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

TEST(ScriptCommands, CanBeForbidden) {
  const Workspace work;
  work.Run("mkdir data; echo '[ 1 2 ]' >m; echo 'a m' >plain.scp; echo 'a yes' >data/text");
  work.Write("data/wav.scp", "a touch ran; cat m |\n");
  for (const std::string command : {"copy-feats scp:data/wav.scp ark:out", "nnet3-fit data model"}) {
    EXPECT_THAT(work.Try("DOPPIO_SCRIPT_COMMANDS=no " + command).Errors(),
                ::testing::ElementsAre(Mentions("data/wav.scp:1", "forbids")));
  }
  EXPECT_THAT(work.Try("DOPPIO_SCRIPT_COMMANDS=0 copy-feats scp:data/wav.scp ark:out").err, Mentions("yes or no"));
  EXPECT_FALSE(work.Exists("ran"));

  work.Run("DOPPIO_SCRIPT_COMMANDS=no copy-feats 'scp:cat plain.scp |' ark:out; copy-feats scp:data/wav.scp ark:out");
  EXPECT_TRUE(work.Exists("ran"));
}

}  // namespace
}  // namespace doppio::testing
