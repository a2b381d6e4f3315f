#pragma once

#include <filesystem>

#include "support/expect.h"
#include "support/workspace.h"

namespace doppio::testing {

// A workspace in which "an4" is the folder of chain files that Kaldi made from the AN4 corpus.
class ChainFixture : public ::testing::Test {
 protected:
  void SetUp() override {
    const std::string fixtures = SharedPath("kaldi-fixtures/an4-chain");
    if (fixtures.empty()) GTEST_SKIP() << "the folder of reference data lacks kaldi-fixtures/an4-chain";
    std::filesystem::create_directory_symlink(std::filesystem::absolute(fixtures), work_.Path("an4"));
  }

  // Runs a command with Kaldi's tools and with ours, with "kaldi" or "ours" in $who.
  void RunBoth(const std::string& command) const {
    work_.RunKaldi("who=kaldi; " + command);
    work_.Run("who=ours; " + command);
  }

  Workspace work_;
};

}  // namespace doppio::testing
