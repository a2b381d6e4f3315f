// Inputs that once got past a parser and did harm further on. Each now gets an Error that names the cause.

#include "chain/denominator-graph.h"
#include "chain/make-supervision.h"
#include "fuzz/targets/harness.h"
#include "fuzz/targets/targets.h"
#include "fuzz/targets/toy-system.h"
#include "support/expect.h"
#include "wfst/fst-io.h"
#include "wfst/lattice-io.h"

namespace doppio::testing {
namespace {

using std::string_literals::operator""s;

std::string ErrorFrom(const FuzzTarget& target, const std::string& bytes) {
  return ErrorOf([&] { target.run(bytes); });
}

TEST(Findings, PdfClassesOfATopology) {
  const auto error = [](std::string_view first, std::string_view last) {
    return ErrorFrom(kModelTarget,
                     fmt::format("d<Topology> <TopologyEntry> <ForPhones> 1 2 3 </ForPhones> <State> 0 {} <Transition> "
                                 "1 1 </State> <State> 1 {} </State> </TopologyEntry> </Topology>",
                                 first, last));
  };
  EXPECT_EQ(error("<PdfClass> 0", ""), "no error");
  EXPECT_THAT(error("<PdfClass> 0", "<ForwardPdfClass> -1 <SelfLoopPdfClass> 2147483647"), Mentions("no forward one"));
  EXPECT_THAT(error("<ForwardPdfClass> 0 <SelfLoopPdfClass> 2147483647", ""), Mentions("without gaps"));
}

TEST(Findings, AZeroByteInAWord) { EXPECT_THAT(ErrorFrom(kArchiveTarget, "na one \0B\n"s), Mentions("zero byte")); }

TEST(Findings, AByteOrderMarkAsAWord) {
  EXPECT_THAT(ErrorFrom(kArchiveTarget, "ma \v\uFEFF\n"), Mentions("one word", "found 0"));
  EXPECT_THAT(ReadArchive<std::vector<std::string>>("a one \uFEFF\uFEFFtwo \uFEFF\n"),
              ::testing::ElementsAre(::testing::ElementsAre("one", "two")));
}

TEST(Findings, AWordIdThatLeavesNoRoomForPhones) {
  EXPECT_THAT(ErrorOf([] { DecodeWith(FromBytes<Fst>("\n0 0 1 2147483647\n0\n"), Toy().transitions); }),
              Mentions("word id 2147483647"));
}

TEST(Findings, ALogarithmWhoseCostIsInfinite) {
  EXPECT_THAT(ErrorFrom(kArpaTarget, "a\\data\\\nngram 1=3\n\\1-grams:\n-9 <s>\n-1 </s>\n3e38 A\n\\end\\"),
              Mentions(":6", "'3e38'"));
}

TEST(Findings, ACycleOfEpsilonsInASupervision) {
  EXPECT_THAT(ErrorFrom(kEgsTarget,
                        "ca <Supervision> <Weight> 1 <NumSequences> 1 <FramesPerSeq> 1 <LabelDim> 6 <End2End> F\n"
                        "0 0 0 0 -1\n0 1 1 1\n1\n\n</Supervision>"),
              Mentions("cycle"));
}

TEST(Findings, LatticeCostsWhoseSumsAreInfinite) {
  EXPECT_THAT(ErrorFrom(kLatticeTarget, "aa \n0 1 4 2 -3e38,2\n1\n"), Mentions("too large to add"));
  EXPECT_THAT(ErrorFrom(kLatticeTarget, "aa \n0 1 4 0 1e38,0\n1 2 4 2 1e38,0\n2\n"), Mentions("too large to add"));
}

TEST(Findings, ALabelThatSizesATable) {
  EXPECT_THAT(ErrorOf([] { chain::DenominatorGraph{FromBytes<Fst>("\n0 0 2147483647 2147483647\n0\n")}; }),
              Mentions("label 2147483647"));
}

TEST(Findings, TimesOfPhonesThatCannotBe) {
  EXPECT_THAT(
      ErrorOf([] { chain::TimedPhonesOf(FromBytes<wfst::CompactLattice>("\n0 1 2 0,0,1_1\n0 1 3 0,0,1\n1\n"), 0); }),
      Mentions("paths of 2 and of 1 frames"));
  EXPECT_THAT(ErrorOf([] {
                chain::TimedPhonesOf(std::vector<std::pair<int32_t, int32_t>>{{1, INT32_MAX}});
              }),
              Mentions("more than 16777216 frames"));
}

TEST(Findings, LayersThatMultiplyTheirInput) {
  std::string layers = "input name=input dim=1\n";
  for (int i = 0; i < 40; ++i) layers += fmt::format("output name=o{} input=Sum(0, 0, 0, 0)\n", i);
  EXPECT_THAT(ErrorFrom(kXconfigTarget, layers), Mentions("the input grows"));
}

}  // namespace
}  // namespace doppio::testing
