// Bad input to the tools that make examples with one label per stretch, or with matrices as targets.

#include "support/data.h"
#include "support/expect.h"
#include "support/outcomes.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

class OtherExamples : public ::testing::Test {
 protected:
  OtherExamples() { WriteTable<Matrix>("ark:" + work_.Path("feats.ark"), {{"a", GaussianMatrix(30, 4, 1)}}); }

  const Workspace work_;
};

TEST_F(OtherExamples, EachFaultInARangesFileIsNamedWithItsLine) {
  for (const auto& [line, cause] : {std::pair{"a 0 1 0 10", "5 fields"},
                                    {"a 1 1 0 10 2", "the output is 1"},
                                    {"a 0 1 -3 10 2", "the first frame is '-3'"},
                                    {"a 0 1 0 ten 2", "the length is 'ten'"},
                                    {"a 0 1 0 10 5", "the label is 5"}}) {
    work_.Write("ranges", fmt::format("a 0 1 0 10 2\n{}\n", line));
    ExpectRefusal(work_, "nnet3-xvector-get-egs --num-pdfs=5 ranges ark:feats.ark ark:result", {"ranges:2", cause});
  }
}

TEST_F(OtherExamples, RangesAreReadHoweverTheFileWasSaved) {
  const std::string command = "nnet3-xvector-get-egs --num-pdfs=5 ranges ark:feats.ark ark:-";
  work_.Write("ranges", "a 0 1 0 10 2\na 0 1 5 10 3\n");
  const std::string expected = work_.Run(command).out;
  EXPECT_THAT(expected, Mentions("a-0-10-2 ", "a-5-10-3 "));
  work_.Write("ranges",
              "\xEF\xBB\xBF"
              "a\t0 1 0 10 2 \r\n\r\na 0  1 5 10 3");
  EXPECT_EQ(work_.Run(command).out, expected);
}

TEST_F(OtherExamples, RangesWithoutFeaturesAreNamedAndCounted) {
  work_.Write("ranges", "a 0 1 0 10 2\nlost 0 1 0 10 3\nlost 0 1 5 10 3\n");
  EXPECT_THAT(work_.Run("nnet3-xvector-get-egs --num-pdfs=5 ranges ark:feats.ark ark:egs.ark").err,
              Mentions("'lost-5-10-3'", "no features", "Done 1 ranges, skipped 2"));
}

TEST_F(OtherExamples, DenseTargetsMustFit) {
  ExpectRefusal(work_, "nnet3-get-egs-dense-targets --num-targets=3 ark:feats.ark ark:feats.ark ark:result",
                {"'a'", "4 columns", "--num-targets=3"});
  WriteTable<Matrix>("ark:" + work_.Path("short.ark"), {{"a", GaussianMatrix(20, 4, 1)}});
  EXPECT_EQ(work_.Try("nnet3-get-egs-dense-targets ark:feats.ark ark:short.ark ark:egs.ark").status, 1);
  EXPECT_FALSE(work_.Exists("egs.ark"));
}

}  // namespace
}  // namespace doppio::testing
