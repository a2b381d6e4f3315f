#include "base/text.h"
#include "support/expect.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

CommandResult CheckTreeWith(std::string_view file, std::string_view include) {
  const Workspace tree;
  tree.Write("CMakeLists.txt", "foreach(folder base wfst chain)\n");
  tree.Write(file, fmt::format("#include <vector>\n#include {}\n", include));
  return tree.Try(ShellQuote(SourcePath("tools/check-layers.sh")) + " .");
}

TEST(CheckLayers, AllowsEarlierFoldersAndOpenFstInWfst) {
  EXPECT_EQ(CheckTreeWith("src/chain/a.cc", "\"base/log.h\"").status, 0);
  EXPECT_EQ(CheckTreeWith("src/wfst/inner/a.cc", "<fst/fstlib.h>").status, 0);
}

TEST(CheckLayers, NamesAnIncludeFromALaterFolder) {
  const CommandResult result = CheckTreeWith("src/base/a.h", "\"chain/supervision.h\"");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, Mentions("src/base/a.h:2", "src/chain"));
}

TEST(CheckLayers, NamesOpenFstOutsideWfst) {
  const CommandResult result = CheckTreeWith("src/chain/a.cc", "<fst/fstlib.h>");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, Mentions("src/chain/a.cc:2", "OpenFst"));
}

}  // namespace
}  // namespace doppio::testing
