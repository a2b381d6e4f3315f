// What users stored with a release opens in every later one. Each folder here has files as one release wrote them, and
// what that release made of them; make-samples.sh says how. If this test fails, mend the reader, never the files.

#include <filesystem>

#include "base/text.h"
#include "support/expect.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

// Numbers may differ by the rounding of another processor, and everything else not at all.
::testing::AssertionResult SaysTheSame(std::string_view found, std::string_view expected) {
  const auto words = [](std::string_view text) {
    std::vector<std::string_view> pieces;
    for (const std::string_view word : SplitWords(text)) {
      for (const std::string_view piece : Split(word, ',')) pieces.push_back(piece);
    }
    return pieces;
  };
  const std::vector<std::string_view> now = words(found);
  const std::vector<std::string_view> then = words(expected);
  if (then.empty()) return ::testing::AssertionFailure() << "nothing is expected";
  for (size_t i = 0; i < std::min(now.size(), then.size()); ++i) {
    const std::optional<double> a = ParseNumber<double>(now[i]);
    const std::optional<double> b = ParseNumber<double>(then[i]);
    if (now[i] == then[i] || (a && b && std::abs(*a - *b) <= 1e-4 * std::max(1.0, std::abs(*b)))) continue;
    return ::testing::AssertionFailure() << "word " << i << " was '" << then[i] << "' and is '" << now[i] << "'";
  }
  if (now.size() == then.size()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "there were " << then.size() << " words, and are " << now.size();
}

class Released : public ::testing::TestWithParam<std::string> {};

TEST_P(Released, FilesOpenWhole) {
  const Workspace work;
  work.Run(fmt::format("cp -r {0}/{1}/. {0}/inputs .", ShellQuote(SourcePath("tests/released")), GetParam()));
  const std::string readings = work.Read("readings.txt");
  ASSERT_FALSE(Trim(readings).empty());
  for (const std::string_view line : Split(Trim(readings), '\n')) {
    const size_t space = line.find(' ');
    const CommandResult result = work.Try(line.substr(space + 1));
    EXPECT_EQ(result.status, 0) << line << "\n" << result.err;
    EXPECT_TRUE(SaysTheSame(result.out, work.Read(line.substr(0, space)))) << line;
  }
}

TEST(ReleasedRun, WithoutAManifestResumesAfterARecordingIsLost) {
  const Workspace work;
  work.Run(fmt::format("cp -r {0}/0.1.0/killed {0}/inputs .", ShellQuote(SourcePath("tests/released"))));
  work.Run("rm \"$(tail -n 1 inputs/data/wav.scp | cut -d' ' -f2)\"");
  EXPECT_THAT(work.Run("nnet3-fit --num-threads=1 --network=inputs/network.xconfig --feature-config=inputs/fbank.conf "
                       "--cmvn=online --lexicon=inputs/lexicon.txt --num-epochs=200 --frames-per-minibatch=200 "
                       "--max-dropped=0.9 inputs/data killed")
                  .err,
              Mentions("Resuming", "going on without"));
}

INSTANTIATE_TEST_SUITE_P(Versions, Released, ::testing::Values("0.1.0", "0.2.0", "0.2.0-rescoring", "0.2.0-published"));

}  // namespace
}  // namespace doppio::testing
