// Script files.

#include "bad-input/fixture.h"
#include "support/data.h"

namespace doppio::testing {
namespace {

constexpr std::string_view kClean = "compute-mfcc-feats scp:wav.scp ark:result";
constexpr std::string_view kStrict = "compute-mfcc-feats scp:list.scp ark:result";
constexpr std::string_view kPermissive = "compute-mfcc-feats scp,p:list.scp ark:result";

class ListRow : public BadInput {
 protected:
  ListRow() {
    MakeAudio();
    list_ = work_.Read("wav.scp");
  }

  std::string Edited(std::string_view from, std::string_view to) const { return Replaced(list_, from, to); }

  void Reads(const std::string& list) const {
    work_.Write("list.scp", list);
    Same(kClean, kStrict);
    Same(kClean, kPermissive);
  }

  void Rejects(const std::string& list, const Facts& facts) const {
    work_.Write("list.scp", list);
    Refused(kStrict, facts);
  }

  // With 'p', only u2 is lost, and it is counted.
  void SkipsTheSecond(const Facts& facts) const {
    const Success run = Warned(kPermissive, facts);
    ExpectWarning(run.err, {"Skipped 1 of 4 entries"});
    EXPECT_EQ(run.result, ResultOf("compute-mfcc-feats 'scp:grep -v u2 wav.scp |' ark:result"));
  }

  std::string list_;
};

TEST_F(ListRow, LineEndsAndTabs) {
  Reads(WithCrLf(list_));
  Reads(Edited(" ", "\t"));
  Reads(list_.substr(0, list_.size() - 1));
  Reads(list_ + "\n");
}

TEST_F(ListRow, SpacesOtherScriptsAndAnyOrder) {
  work_.Write("my audio/take 2.wav", work_.Read("u2.wav"));
  Reads(Edited("u2.wav", "my audio/take 2.wav"));
  const auto features_of = [&](const std::string& list) {
    work_.Write("list.scp", list);
    work_.Run("compute-mfcc-feats --dither=0 scp:list.scp ark:feats.ark");
    return ReadTable<Matrix>("ark:" + work_.Path("feats.ark"));
  };
  const auto clean = features_of(list_);
  const std::map<std::string, Matrix> expected{{"话者", clean.at("u3")}, {"é", clean.at("u1")}, {"a", clean.at("u2")}};
  EXPECT_EQ(features_of("话者 u3.wav\né u1.wav\na u2.wav\n"), expected);
}

TEST_F(ListRow, WorkingPipes) {
  Reads(Edited("u2.wav", "cat u2.wav |"));
  Reads(Edited("u2.wav", "gzip -c u2.wav | gunzip -c|"));
  const std::string unknown_size = "\xFF\xFF\xFF\xFF";
  work_.Write("streamed", work_.Read("u2.wav").replace(4, 4, unknown_size).replace(40, 4, unknown_size));
  Reads(Edited("u2.wav", "head -c 30 streamed; sleep 0.02; tail -c +31 streamed |"));
}

TEST_F(ListRow, BlankLineInTheMiddle) {
  Reads(Edited("u2 ", "\nu2 "));
  Reads(Edited("u2 ", " \t\r\nu2 "));
}

TEST_F(ListRow, KeyWithoutAFile) {
  Rejects(Edited(" u2.wav", ""), {"list.scp:2:", "'u2'", "no file"});
  SkipsTheSecond({"list.scp:2:", "'u2'"});
}

TEST_F(ListRow, ByteOrderMark) {
  Reads(WithBom(list_));
  MakeFeatures();
  work_.Write("marked", WithBom(Labels()));
  work_.Write("marked.scp", WithBom(work_.Read("feats.scp")));
  const std::string clean = kGetEgs + "scp:feats.scp ark:labels ark:result";
  Same(clean, kGetEgs + "scp:feats.scp ark:marked ark:result");
  Same(clean, kGetEgs + "scp:marked.scp ark:labels ark:result");
}

TEST_F(ListRow, RepeatedKey) {
  work_.Write("list.scp", list_ + "u2 u1.wav\n");
  work_.Write("feats.ark", Warned(kStrict, {"'u2'", "repeated", "list.scp:5"}).result);
  EXPECT_EQ(ResultOf("feat-to-len ark:feats.ark ark,t:result"), "u1 11 \nu2 11 \nu3 11 \nu4 11 \nu2 11 \n");
  work_.Write("data/wav.scp", work_.Read("list.scp"));
  work_.Write("data/text", "u1 a\nu2 b\nu3 a\nu4 b\n");
  Refused("nnet3-fit data model", {"data/wav.scp:5:", "'u2'", "repeated", "data/wav.scp:2"});
}

TEST_F(ListRow, MissingAudioFile) {
  const Facts facts{"list.scp:2:", "'u2'", "gone.wav", "No such file or directory"};
  Rejects(Edited("u2.wav", "gone.wav"), facts);
  SkipsTheSecond(facts);
  work_.Write("list.scp", Edited(".wav", ".gone"));
  Refused(kPermissive, {"list.scp", "none of its 4 entries"});
}

TEST_F(ListRow, QuotesCommentsAndCommandsWithoutABar) {
  Rejects(Edited("u2.wav", "\"u2.wav\""), {"list.scp:2:", "'u2'", "no quotes"});
  Rejects(Edited("u2.wav", "u2.wav # noisy"), {"list.scp:2:", "'u2'", "comment"});
  Rejects("# made by hand\n" + list_, {"list.scp:1:", "'#'", "no comments"});
  Rejects("#training\n" + list_, {"list.scp:1:", "'#training'", "no comments"});
  Rejects(Edited("u2.wav", "cat u2.wav"), {"list.scp:2:", "'u2'", "must end with '|'"});
}

}  // namespace
}  // namespace doppio::testing
