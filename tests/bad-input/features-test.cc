// Features, labels and examples.

#include <cmath>

#include "bad-input/fixture.h"
#include "nnet3/component/values.h"
#include "support/data.h"
#include "support/expect.h"

namespace doppio::testing {
namespace {

class FeatureRow : public BadInput {
 protected:
  FeatureRow() {
    MakeModel();
    MakeFeatures();
  }

  static std::string Compute(const std::string& table) { return "nnet3-compute net.raw " + table + " ark:result"; }
  static std::string GetEgs(const std::string& features, const std::string& labels = "ark:labels") {
    return kGetEgs + features + " " + labels + " ark:result";
  }

  void WriteFeaturesWith(float value) const {
    std::map<std::string, Matrix> features = Features();
    features["u3"](6, 2) = value;
    WriteTable("ark:" + work_.Path("odd.ark"), features);
  }

  // As the first frame of u3, in the labels and then in an example.
  void RejectsLabel(const std::string& label) const {
    work_.Write("odd.labels", Replaced(Labels(), "u3 [ 3 1 ]", "u3 [ " + label + " 1 ]"));
    Refused(GetEgs("ark:feats.ark", "ark:odd.labels"), {"odd.labels", "'u3'", "label " + label, "0 to 6"});
    std::string examples = ResultOf(kGetEgs + "ark:feats.ark ark:labels ark,t:result");
    examples.replace(examples.find("[ 3 1 ]", examples.find("u3-0")) + 2, 1, label);
    work_.Write("odd.egs", examples);
    Refused("nnet3-train net.raw ark:odd.egs result", {"odd.egs", "'u3-0'", "label " + label, "0 to 6"});
  }

  // For a tool that reads the archive in order, from a file or a pipe, and for one that looks keys up.
  void RejectsCut(size_t length) const {
    work_.Write("cut.ark", work_.Read("feats.ark").substr(0, length));
    const Facts facts{"cut.ark", "truncated", "last good key is 'u2'"};
    Refused(Compute("ark:cut.ark"), facts);
    Refused(Compute("'ark:cat cut.ark |'"), facts);
    work_.Write("spk2utt", "s u1 u2 u3\n");
    Refused("compute-cmvn-stats --spk2utt=ark:spk2utt ark:cut.ark ark:result", facts);
  }
};

TEST_F(FeatureRow, WindowsLineEndsOrDoublePrecision) {
  work_.Write("text.ark", ResultOf("copy-feats ark:feats.ark ark,t:result"));
  work_.Write("windows.ark", WithCrLf(work_.Read("text.ark")));
  Same(Compute("ark:text.ark"), Compute("ark:windows.ark"));
  work_.Write("windows.labels", WithCrLf(Labels()));
  Same(GetEgs("ark:feats.ark"), GetEgs("ark:feats.ark", "ark:windows.labels"));
  std::map<std::string, DoubleMatrix> wide;
  for (const auto& [key, frames] : Features()) {
    wide[key] = {frames.rows(), frames.cols(), nnet3::Converted<double>(frames.values())};
  }
  WriteTable("ark:" + work_.Path("double.ark"), wide);
  Same(Compute("ark:feats.ark"), Compute("ark:double.ark"));
}

TEST_F(FeatureRow, OneFrameOrNone) {
  work_.Write("short.ark", "none [ ]\none [ 1 2 3 4 5 ]\n");
  work_.Write("output.ark", Warned(Compute("ark:short.ark"), {"'none'", "no frames"}).result);
  EXPECT_EQ(ResultOf("feat-to-len ark:output.ark ark,t:result"), "one 1 \n");
}

TEST_F(FeatureRow, LabelsMissingOrOfAnotherLength) {
  work_.Write("odd.labels", Replaced(Replaced(Labels(), "u2", "other"), "u3", "u3 [ 0 1 ] [ 0 1 ] [ 0 1 ] [ 0 1 ]"));
  const Success run = Warned(GetEgs("ark:feats.ark", "ark:odd.labels"), {"'u2'", "no labels"});
  ExpectWarning(run.err, {"'u3'", "24", "20 frames"});
  EXPECT_THAT(run.err, Mentions("Done 2 utterances, skipped 2"));
  EXPECT_EQ(run.result, ResultOf(GetEgs("'scp:grep u[14] feats.scp |'")));
  Refused(GetEgs("'scp:grep u[23] feats.scp |'", "ark:odd.labels"), {"feats.scp", "all 2 utterances were skipped"});
}

TEST_F(FeatureRow, MalformedTextRangeOrRepeatedKey) {
  work_.Write("ragged.ark", "u1 [\n 1 2 3 4 5\n 1 2 3 4 ]\n");
  Refused(Compute("ark:ragged.ark"), {"ragged.ark", "'u1'", "row 2 has 4 numbers", "first has 5"});
  work_.Write("commas.ark", "u1 [\n 1,5 2 3 4 5 ]\n");
  Refused(Compute("ark:commas.ark"), {"commas.ark", "'u1'", "'1,5'", "decimal point"});
  work_.Write("range.scp", "u1 feats.ark:3[10:40]\n");
  Refused(Compute("scp:range.scp"), {"range.scp:1:", "'u1'", "10:40", "20 rows"});
  for (const std::string& labels : {Replaced(Labels(), "u3", "u2"), Labels() + "u2 [ 0 1 ]\n"}) {
    work_.Write("odd.labels", labels);
    Refused(GetEgs("ark:feats.ark", "ark:odd.labels"), {"odd.labels", "'u2'", "repeated"});
  }
}

TEST_F(FeatureRow, DimensionUnlikeTheModels) {
  WriteTable("ark:" + work_.Path("wide.ark"), Features(9));
  Refused(Compute("ark:wide.ark"), {"wide.ark", "'u1'", "dimension 9", "takes 5"});
  work_.Write("wide.egs", ResultOf(GetEgs("ark:wide.ark")));
  Refused("nnet3-train net.raw ark:wide.egs result", {"wide.egs", "'u1-0'", "dimension 9", "takes 5"});
  work_.Write("many.egs", ResultOf(GetEgs("--num-pdfs=11 ark:feats.ark")));
  Refused("nnet3-train net.raw ark:many.egs result", {"many.egs", "'u1-0'", "dimension 11", "has 7"});
}

TEST_F(FeatureRow, OtherContentThanExpected) {
  work_.Run("gzip -k feats.ark");
  Refused(Compute("ark:feats.ark.gz"), {"feats.ark.gz", "gzip"});
  for (const std::string offset : {"1", "4", "11", "100", "100000"}) {
    work_.Write("stale.scp", "u1 feats.ark:" + offset + "\n");
    Refused(Compute("scp:stale.scp"), {"stale.scp:1:", "'u1'", "feats.ark", "offset may be stale"});
  }
  Refused("nnet3-train net.raw ark:feats.ark result", {"feats.ark", "these are features", "examples are needed"});
}

TEST_F(FeatureRow, EmptyArchive) {
  work_.Write("none.ark", "");
  for (const std::string& command :
       {Compute("ark:none.ark"), GetEgs("ark:none.ark"), std::string("copy-feats ark:none.ark ark:result")}) {
    Refused(command, {"none.ark", "the input is empty"});
  }
}

TEST_F(FeatureRow, ArchiveCutInsideARecord) {
  const size_t third = work_.Read("feats.ark").find("u3 ");
  for (const size_t kept : {4, 7, 11, 100}) RejectsCut(third + kept);
  EXPECT_EQ(Refused("copy-feats ark:cut.ark ark:-", {"truncated"}).out, work_.Read("feats.ark").substr(0, third));
}

TEST_F(FeatureRow, ArchiveCutInsideAKey) {
  for (const size_t kept : {1, 2, 3}) RejectsCut(work_.Read("feats.ark").find("u3 ") + kept);
  work_.Write("feats.ark", ResultOf("copy-feats ark:feats.ark ark,t:result"));
  for (const size_t kept : {1, 2, 3}) RejectsCut(work_.Read("feats.ark").find("u3 ") + kept);
}

TEST_F(FeatureRow, AlignmentsAsPosteriorsOrANanWeight) {
  for (const std::string mode : {"ark,t:", "ark,b:"}) {
    WriteTable<std::vector<int32_t>>(mode + work_.Path("ali"), {{"u1", std::vector<int32_t>(20, 3)}});
    Refused(GetEgs("ark:feats.ark", "ark:ali"), {"ali: ", "'u1'", "ali-to-post"});
  }
  work_.Write("odd.labels", Replaced(Labels(), "u3 [ 3 1 ]", "u3 [ 3 nan ]"));
  Refused(GetEgs("ark:feats.ark", "ark:odd.labels"), {"odd.labels", "'u3'", "NaN"});
}

TEST_F(FeatureRow, LabelsThatAreNotSortedAsDeclared) {
  work_.Run("tac labels >reversed");
  Refused(GetEgs("ark:feats.ark", "ark,s,cs:reversed"), {"reversed", "'u4' and 'u3' are out of order"});
  Refused(GetEgs("'scp:tac feats.scp |'", "ark,s,cs:labels"), {"labels", "'u4' and 'u3' are out of order"});
}

TEST_F(FeatureRow, FeaturesThatAreNotFinite) {
  for (const auto& [value, word] : {std::pair(NAN, "NaN"), std::pair(-INFINITY, "infinite value (-inf)")}) {
    WriteFeaturesWith(value);
    const Facts facts{"odd.ark", "'u3'", word, "frame 6"};
    Refused(Compute("ark:odd.ark"), facts);
    EXPECT_EQ(Warned("copy-feats ark:odd.ark ark:result", facts).result, work_.Read("odd.ark"));
  }
}

TEST_F(FeatureRow, NanOnTheWayIntoExamples) {
  WriteFeaturesWith(NAN);
  const Facts facts{"odd.ark", "'u3'", "NaN", "frame 6"};
  Refused("copy-feats --compress ark:odd.ark ark:result", facts);
  Refused(GetEgs("ark:odd.ark"), facts);
  Refused(GetEgs("--compress=false ark:odd.ark"), facts);
  Refused("compute-cmvn-stats ark:odd.ark ark:result", facts);
  work_.Run("compute-cmvn-stats ark:feats.ark stats");
  Refused("apply-cmvn stats ark:odd.ark ark:result", facts);
}

TEST_F(FeatureRow, LabelJustPastTheLast) {
  RejectsLabel("7");
  RejectsLabel("9");
}

TEST_F(FeatureRow, LabelNegativeOrHuge) {
  RejectsLabel("-1");
  RejectsLabel("2000000000");
}

}  // namespace
}  // namespace doppio::testing
