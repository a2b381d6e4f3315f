#include "base/text.h"

#include "support/expect.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

TEST(Text, NumbersMustFillTheText) {
  EXPECT_EQ(ParseNumber<int32_t>("-12"), -12);
  EXPECT_EQ(ParseNumber<int32_t>("+7"), 7);
  EXPECT_EQ(ParseNumber<float>("1e-05"), 1e-5F);
  EXPECT_EQ(ParseNumber<float>("1e-60"), 0.0F);
  for (const char* bad : {"", "13.0", "16k", "2147483648", " 1", "+-1"}) EXPECT_FALSE(ParseNumber<int32_t>(bad)) << bad;
  for (const char* bad : {"", "0,97", "1e99"}) EXPECT_FALSE(ParseNumber<float>(bad)) << bad;
}

TEST(Text, PatternsMatchWholeNames) {
  EXPECT_TRUE(MatchesPattern("tdnn1.affine", "*"));
  EXPECT_TRUE(MatchesPattern("tdnn1.affine", "tdnn*.aff*e"));
  EXPECT_FALSE(MatchesPattern("tdnn1.affine", "tdnn1"));
  EXPECT_FALSE(MatchesPattern("aba", "ab*ba"));
}

TEST(Text, SuggestsOnlyNearWords) {
  const std::vector<std::string_view> words{"input-dim", "output-dim"};
  EXPECT_EQ(DidYouMean("input_dim", words), " Did you mean 'input-dim'?");
  EXPECT_EQ(DidYouMean("momentum", words), "");
}

TEST(Text, NamesPastedCharacters) {
  EXPECT_EQ(DescribeNonAscii("a\u00A0b"), "a no-break space (U+00A0) at column 2");
  EXPECT_EQ(Printable(std::string("a\0\xFF\u00E9", 5)), "a\\x00\\xff\u00E9");
}

TEST(Text, QuotedWordsSurviveTheShell) {
  const Workspace work;
  for (const std::string word : {"", "a b", "it's", "'$HOME'", "`x`;\"\\", "*", "~", "#"}) {
    EXPECT_EQ(work.Run("printf '[%s]' " + ShellQuote(word)).out, "[" + word + "]");
  }
}

}  // namespace
}  // namespace doppio::testing
