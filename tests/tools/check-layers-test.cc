// Each test plants a violation in a copy of the real tree.

#include "base/text.h"
#include "support/expect.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

CommandResult CheckTreeWith(std::string_view file, std::string_view line) {
  const Workspace tree;
  tree.Run(fmt::format("cp -r {} src && chmod -R u+w src", ShellQuote(SourcePath("src"))));
  tree.Write(file, fmt::format("#include <vector>\n{}\n", line));
  return tree.Try(ShellQuote(SourcePath("tools/check-layers.py")) + " .");
}

void ExpectRefused(const std::string& file, std::string_view line, const std::string& cause) {
  const CommandResult result = CheckTreeWith(file, line);
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(Split(Trim(result.out), '\n'),
              ::testing::ElementsAre(::testing::AllOf(::testing::HasSubstr(file), ::testing::HasSubstr(cause))));
}

TEST(CheckLayers, AllowsEarlierPlacesAndOpenFstInWfst) {
  EXPECT_EQ(CheckTreeWith("src/chain/a.cc", R"(#include "base/log.h")").out, "");
  EXPECT_EQ(CheckTreeWith("src/nnet3/plan/a.cc", R"(#include "nnet3/graph/nnet.h")").status, 0);
  EXPECT_EQ(CheckTreeWith("src/wfst/openfst/a.cc", "#include <fst/fstlib.h>").status, 0);
}

TEST(CheckLayers, NamesAnIncludeFromALaterFolder) {
  ExpectRefused("src/decoder/search/a.h", R"(#include "nnet3/infer/inference.h")", ":2: src/decoder/search may not");
}

TEST(CheckLayers, NamesAnIncludeFromALaterSubfolder) {
  ExpectRefused("src/nnet3/component/a.h", R"(#include "nnet3/graph/nnet.h")", "from src/nnet3/graph");
  ExpectRefused("src/fit/data/a.h", R"(#include "fit/fit.h")", "from src/fit");
}

TEST(CheckLayers, NamesReservedIncludes) {
  ExpectRefused("src/chain/a.cc", "#include <fst/fstlib.h>", "only wfst");
  ExpectRefused("src/nnet3/plan/a.cc", R"(#include "cluster/ranks.h")", "only cluster, train, fit");
  ExpectRefused("src/feat/a.cc", R"(#include "base/flags.h")", "base/flags.h");
}

TEST(CheckLayers, NamesAnUnlistedFolderAndAWrongNamespace) {
  ExpectRefused("src/hmm/extra/a.cc", "", "not in layers.txt");
  ExpectRefused("src/hmm/a.cc", "namespace doppio {", "doppio::hmm");
}

}  // namespace

}  // namespace doppio::testing
