// Tables pass through kaldiio, the usual way into and out of Python.

#include "base/text.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

class Kaldiio : public ::testing::Test {
 protected:
  Kaldiio() {
    const std::string install = fmt::format("{} oracle {}", ShellQuote(SourcePath("tools/install-python.sh")),
                                            ShellQuote(SourcePath("tests/oracle/requirements.txt")));
    copy_ = fmt::format("{}/python {} ", ShellQuote(Trim(work_.Run(install).out)),
                        ShellQuote(SourcePath("tests/oracle/kaldiio_copy.py")));
    WriteTable("ark:" + work_.Path("feats.ark"), features_);
  }

  double ErrorBetween(const std::map<std::string, Matrix>& expected, const std::string& rspecifier) const {
    work_.Run("copy-feats " + rspecifier + " ark:result.ark");
    return WorstError(Read<Matrix>("result.ark"), expected);
  }

  template <typename T>
  std::map<std::string, T> Read(const std::string& archive) const {
    return ReadTable<T>("ark:" + work_.Path(archive));
  }

  template <typename T>
  void ExpectExactCopies(const std::map<std::string, T>& table) const {
    for (const std::string form : {"ark:", "ark,t:"}) {
      WriteTable(form + work_.Path("ours.ark"), table);
      work_.Run(copy_ + "ark:ours.ark " + form + "theirs.ark");
      EXPECT_EQ(Read<T>("theirs.ark"), table) << form;
    }
  }

  const Workspace work_;
  const std::map<std::string, Matrix> features_{{"a", GaussianMatrix(50, 13, 1)}, {"b", GaussianMatrix(3, 13, 2)}};
  std::string copy_;
};

TEST_F(Kaldiio, MatricesPassThroughArchivesScriptsAndPipes) {
  work_.Run("copy-feats ark:feats.ark ark,scp:ours.ark,ours.scp;" + copy_ +
            "scp:ours.scp ark,scp:theirs.ark,theirs.scp");
  EXPECT_EQ(ErrorBetween(features_, "scp:theirs.scp"), 0);
  EXPECT_EQ(work_.Read("theirs.ark"), work_.Read("ours.ark"));
  work_.Run(copy_ + "'ark:copy-feats ark:feats.ark ark,t:- |' ark,t:theirs.txt");
  EXPECT_LT(ErrorBetween(features_, "ark:theirs.txt"), 1e-6);
}

TEST_F(Kaldiio, CompressedMatricesDecodeAlike) {
  for (const int32_t method : {1, 2, 3, 5}) {
    work_.Run(
        fmt::format("copy-feats --compress --compression-method={0} ark:feats.ark ark:ours.ark;"
                    "{1} ark:ours.ark ark:ours.plain; {1} ark:feats.ark ark:theirs.ark {0};"
                    "{1} ark:theirs.ark ark:theirs.plain",
                    method, copy_));
    EXPECT_LT(ErrorBetween(Read<Matrix>("ours.plain"), "ark:ours.ark"), 1e-6) << method;
    EXPECT_LT(ErrorBetween(Read<Matrix>("theirs.plain"), "ark:theirs.ark"), 1e-6) << method;
    EXPECT_LT(ErrorBetween(features_, "ark:theirs.ark"), 0.02) << method;
  }
}

TEST_F(Kaldiio, VectorsAlignmentsAndDoublesSurvive) {
  ExpectExactCopies<Vector>({{"a", {1.5F, -2.25F, 0.125F}}, {"b", {0.5F, 7}}});
  ExpectExactCopies<DoubleMatrix>({{"a", DoubleMatrix(2, 2, {1.5, -2, 0.25, 1024})}});
  const std::map<std::string, std::vector<int32_t>> alignments{{"a", {3, 1, 70000}}, {"b", {2, 2}}};
  for (const std::string form : {"ark:", "ark,t:"}) {
    WriteTable(form + work_.Path("ours.ark"), alignments);
    work_.Run(copy_ + "ark:ours.ark ark:theirs.ark");
    EXPECT_EQ(Read<std::vector<int32_t>>("theirs.ark"), alignments) << form;
  }
}

}  // namespace
}  // namespace doppio::testing
