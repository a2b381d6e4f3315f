#include "io/general-matrix.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

class TablesOracle : public ::testing::Test {
 protected:
  // Runs the command, which writes to the file $out, with both toolsets.
  void ExpectSameBytes(const std::string& command) const {
    work_.Run("out=ours; " + command);
    work_.RunKaldi("out=kaldi; " + command);
    EXPECT_FALSE(work_.Read("kaldi").empty()) << command;
    EXPECT_TRUE(work_.Read("ours") == work_.Read("kaldi")) << command;
  }

  // Kaldi's tool copies our table to the same bytes, in binary and in text.
  template <typename T>
  void ExpectCopied(const std::string& tool, const std::map<std::string, T>& table) const {
    for (const std::string mode : {"ark:", "ark,t:"}) {
      WriteTable(mode + work_.Path("ours"), table);
      work_.RunKaldi(fmt::format("{} ark:ours {}kaldi", tool, mode));
      EXPECT_EQ(work_.Read("ours"), work_.Read("kaldi")) << tool;
      EXPECT_TRUE(ReadTable<T>("ark:" + work_.Path("kaldi")) == table) << tool;
    }
  }

  // Utterances of the given lengths, with 4 features, 6 classes and i-vectors that do not change.
  void WriteUtterances(const std::vector<int32_t>& lengths) const {
    std::map<std::string, Matrix> features;
    std::map<std::string, Matrix> ivectors;
    std::map<std::string, io::Posterior> posteriors;
    for (const int32_t length : lengths) {
      const std::string key = fmt::format("u{:03}", length);
      features[key] = GaussianMatrix(length, 4, length);
      ivectors[key] = Matrix(length / 10 + 1, 2, 0.5);
      for (int32_t t = 0; t < length; ++t) posteriors[key].push_back({{5, 0.25}, {t % 6, 0.75}, {1, 0}});
    }
    WriteTable("ark:" + work_.Path("feats"), features);
    WriteTable("ark:" + work_.Path("ivectors"), ivectors);
    WriteTable("ark:" + work_.Path("post"), posteriors);
  }

  Workspace work_;
};

TEST_F(TablesOracle, EveryKindOfValue) {
  ExpectCopied<Matrix>("copy-matrix", {{"a", Matrix(2, 2, {1.5, -2e-9F, 3e12F, 0})}, {"empty", {}}});
  ExpectCopied<Vector>("copy-vector", {{"a", {0.1F, -7}}, {"empty", {}}});
  ExpectCopied<std::vector<int32_t>>("copy-int-vector", {{"a", {1, -2, 300000}}, {"empty", {}}, {"z", {4}}});
  ExpectCopied<std::vector<std::vector<int32_t>>>("copy-gselect", {{"a", {{1, 2}, {3}}}});
  ExpectCopied<io::Posterior>("copy-post", {{"a", {{{1, 0.5}, {7, 0.5}}, {}}}, {"b", {{{3, 1}}}}});
}

TEST_F(TablesOracle, CompressionIsBitExact) {
  std::map<std::string, Matrix> table{{"constant", Matrix(12, 3, -2.5)}, {"zero", Matrix(9, 2)}};
  for (const int32_t rows : {1, 2, 3, 4, 5, 7, 8, 9, 50, 333}) {
    for (const auto& [scale, shift] : {std::pair{1.0F, 0.0F}, {90.0F, 100.0F}, {1e-4F, 30.0F}, {4e4F, 0.0F}}) {
      Matrix matrix = GaussianMatrix(rows, 13, rows);
      for (float& value : matrix.values()) value = value * scale + shift;
      for (int32_t row = 0; row < rows; ++row) matrix(row, 3) = shift;
      table[fmt::format("r{}-{}", rows, scale)] = matrix;
    }
  }
  WriteTable("ark:" + work_.Path("feats"), table);
  for (int method = 1; method <= 7; ++method) {
    ExpectSameBytes(fmt::format("copy-feats --compress=true --compression-method={} ark:feats ark:$out", method));
    work_.Run("mv kaldi compressed");
    ExpectSameBytes("copy-feats ark:compressed ark:$out");
  }
}

TEST_F(TablesOracle, SmallTools) {
  WriteUtterances({20, 33});
  work_.Write("ali", "a 1 2 3\nb 7\n");
  work_.Write("ranges", "p [2:9]\nq [3:21,1:2]\nr [:,0:0]\n");
  work_.Run("sed -i 's/\\[/feats:5[/' ranges");
  for (const char* command :
       {"copy-feats ark:feats ark,t:$out", "copy-feats ark:feats ark,scp:copy,$out", "copy-feats scp:ranges ark:$out",
        "copy-feats --binary=false feats:5 $out", "copy-feats --write-num-frames=ark,t:$out ark:feats ark:/dev/null",
        "feat-to-dim ark:feats $out", "feat-to-dim ark:feats ark:$out", "feat-to-len ark:feats ark,t:$out",
        "feat-to-len ark:feats >$out", "ali-to-post ark:ali ark:$out"}) {
    ExpectSameBytes(command);
  }
}

TEST_F(TablesOracle, ExamplesAreEqualWhereNothingIsRandom) {
  WriteUtterances({8, 15, 24, 29, 64, 100});  // These need no gaps, whose places are random.
  work_.Run("copy-feats --compress=true ark:feats ark:compressed");
  for (const char* features : {"feats", "compressed"}) {
    for (const char* options :
         {"--num-frames=8 --left-context=3 --right-context=2", "--num-frames=-1 --compress=false",
          "--num-frames=8 --left-context=3 --left-context-initial=0 --right-context=2 --right-context-final=5",
          "--num-frames=8 --online-ivectors=ark:ivectors --online-ivector-period=10"}) {
      ExpectSameBytes(fmt::format("nnet3-get-egs --num-pdfs=6 {} ark:{} ark:post ark:$out", options, features));
    }
  }
}

TEST_F(TablesOracle, ExamplesAreCopiedAndMergedAlike) {
  WriteUtterances({40, 160});
  work_.RunKaldi(
      "nnet3-get-egs --num-pdfs=6 --num-frames=8 --left-context=130 --right-context=4 --ivectors=ark:ivectors "
      "--online-ivector-period=10 ark:feats ark:post ark:egs; nnet3-copy-egs ark:egs ark,t:text");
  work_.Write("weights", "u040-0 0.5\nu040-8 2\n");
  work_.Write("outputs", "u040-0 output-a\nu040-8 output-b\n");
  for (const char* command : {"nnet3-copy-egs ark:egs ark,t:$out", "nnet3-copy-egs ark:text ark:$out",
                              "nnet3-copy-egs ark:egs ark:x ark:$out",
                              "nnet3-copy-egs --frame=3 --left-context=2 --right-context=1 ark:egs ark:$out",
                              "nnet3-copy-egs --frame-shift=-2 --left-context=9 ark:egs ark:$out",
                              "nnet3-copy-egs --frame-shift=1 --frame=5 ark:egs ark:$out",
                              "nnet3-copy-egs --keep-proportion=2 ark:egs ark:$out",
                              "nnet3-copy-egs --weights=ark:weights --outputs=ark:outputs ark:egs ark:$out",
                              "nnet3-merge-egs --minibatch-size=7 ark:egs ark:$out",
                              "nnet3-merge-egs --minibatch-size=16,1:4 ark:egs ark,t:$out",
                              "nnet3-merge-egs --compress=true --minibatch-size=10=3/150=6,1/400=2 ark:egs ark:$out"}) {
    ExpectSameBytes(command);
  }
}

}  // namespace
}  // namespace doppio::testing
