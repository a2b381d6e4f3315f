// Runs the cases of keeping.sh and names.sh.

#include <gtest/gtest.h>

#include "base/text.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

void ExpectCasePasses(const std::string& arguments) {
  const Workspace work;
  const CommandResult result = work.Try(ShellQuote(SourcePath("tests/recipes/cases.sh")) + " " + arguments);
  EXPECT_EQ(result.status, 0) << result.err;
}

class ScriptCase : public ::testing::TestWithParam<std::string> {};

TEST_P(ScriptCase, Passes) { ExpectCasePasses(GetParam()); }

INSTANTIATE_TEST_SUITE_P(
    Recipes, ScriptCase,
    ::testing::Values("keeping failed_steps_change_nothing", "keeping the_users_files_are_kept",
                      "keeping downloads_keep_the_users_files", "keeping a_signal_leaves_old_or_new TERM",
                      "keeping a_signal_leaves_old_or_new KILL", "keeping new_files_are_synced_before_old_ones_go",
                      "keeping other_runs_are_noticed", "keeping a_folder_from_elsewhere_moves_nothing",
                      "names a_name_may_end_in_a_line_break", "names options_are_not_code"));

// The parameter goes in front of the name of every folder.
class FolderName : public ::testing::TestWithParam<std::string> {};

TEST_P(FolderName, ServesForEveryStep) { ExpectCasePasses("names a_recipe_runs_in " + ShellQuote(GetParam())); }

TEST_P(FolderName, ServesForEveryCorpus) { ExpectCasePasses("names corpora_are_read_from " + ShellQuote(GetParam())); }

INSTANTIATE_TEST_SUITE_P(Recipes, FolderName,
                         ::testing::Values("-n JOB $((1+1)) $((JOB)) \\t\\\"[a]*?{b,c}&%s é\u2003'",
                                           "a=b\n$(>ran)|`>ran`\r\t\n/", "x=\\n$((2))\u2003;>ran;JOB:1\xff"));

}  // namespace
}  // namespace doppio::testing
