// Segments, and the check and the repair of data directories.

#include "audio/wave.h"
#include "base/text.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/outcomes.h"

namespace doppio::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Not;

constexpr const char* kCheck = "validate-data-dir --no-feats data";
constexpr const char* kRepair = "fix-data-dir data";

class DataDirRow : public ::testing::Test {
 protected:
  DataDirRow() {
    work_.Write("a.wav", WavBytes(SpeechLikeSamples(8000, 1), 8000));
    Restore();
  }

  void Restore() const {
    work_.Run("rm -rf data");
    for (const auto& [name, text] : clean_) work_.Write("data/" + name, text);
  }

  void ExpectValid(const std::string& before = "") const {
    EXPECT_THAT(work_.Run(before + kCheck).err, ::testing::AllOf(HasSubstr("3 utterances"), Not(HasSubstr("WARNING"))));
  }

  void ExpectRepairedToClean() const {
    EXPECT_THAT(work_.Run(kRepair).err, ::testing::AllOf(HasSubstr("Kept 3 of the 3"), Not(HasSubstr("WARNING"))));
    for (const auto& [name, text] : clean_) EXPECT_EQ(work_.Read("data/" + name), text) << name;
  }

  Workspace work_;
  std::map<std::string, std::string> clean_{{"wav.scp", "ann-1 a.wav\nann-2 cat a.wav |\nbob-1 a.wav\n"},
                                            {"text", "ann-1 one two\nann-2\nbob-1 three\n"},
                                            {"utt2spk", "ann-1 ann\nann-2 ann\nbob-1 bob\n"},
                                            {"spk2utt", "ann ann-1 ann-2\nbob bob-1\n"}};
};

TEST_F(DataDirRow, BadSegmentsAreSkippedNamedAndCounted) {
  work_.Write("segments",
              "reversed ann-1 0.6 0.2\ngood ann-1 0.25 0.5\nlate ann-1 0.5 1.6\ncomma ann-1 0,2 0,6\nlost eve 0 1\n");
  const std::string err = work_.Run("extract-segments scp:data/wav.scp segments ark:cut").err;
  ExpectWarning(err, {"'reversed'", "0.6 0.2"});
  ExpectWarning(err, {"'late'", "past the end"});
  ExpectWarning(err, {"'comma'", "0,2"});
  ExpectWarning(err, {"'lost'", "'eve'"});
  EXPECT_THAT(err, HasSubstr("Done 1 segments, skipped 4"));
  const auto cut = ReadTable<audio::Wave>("ark:" + work_.Path("cut"));
  ASSERT_THAT(cut, ElementsAre(Key("good")));
  const Vector whole = SpeechLikeSamples(8000, 1);
  EXPECT_EQ(RelativeError(cut.at("good").samples.values(), std::span(whole).subspan(2000, 2000)), 0);
  ExpectRefusal(work_, "grep -v good segments | extract-segments scp:data/wav.scp - ark:result", {"all 4 segments"});
}

TEST_F(DataDirRow, CheckTakesTabs) {
  for (const auto& [name, text] : clean_) work_.Write("data/" + name, Replaced(text, " ", "\t"));
  ExpectValid();
}

TEST_F(DataDirRow, CheckNamesDisorderAMissingTranscriptAndASpeakerThatIsNoPrefix) {
  work_.Write("data/text", "ann-1 one two\nbob-1 three\nann-2\n");
  ExpectRefusal(work_, kCheck, {"data/text:3", "'ann-2'", "'bob-1'", "sorted", "fix-data-dir"});
  work_.Write("data/text", "ann-1 one two\nbob-1 three\n");
  ExpectRefusal(work_, kCheck, {"data/utt2spk:2", "'ann-2'", "missing from data/text"});
  Restore();
  work_.Write("data/utt2spk", "ann-1 zoe\nann-2 zoe\nbob-1 bob\n");
  work_.Write("data/spk2utt", "bob bob-1\nzoe ann-1 ann-2\n");
  ExpectRefusal(work_, kCheck, {"data/utt2spk:3", "'bob-1'", "'zoe'", "prefix"});
  work_.Run("validate-data-dir --no-feats --no-spk-sort data");
}

TEST_F(DataDirRow, CheckTakesCrLfAndRepairRemovesIt) {
  for (const auto& [name, text] : clean_) work_.Write("data/" + name, WithCrLf(text));
  ExpectValid();
  ExpectRepairedToClean();
}

TEST_F(DataDirRow, CheckNeedsNoFinalNewline) {
  for (const auto& [name, text] : clean_) work_.Write("data/" + name, Trim(text));
  ExpectValid();
}

TEST_F(DataDirRow, CheckShowsLatin1AndTakesNoBreakSpaces) {
  work_.Write("data/text", "ann-1 one\nann-2 caf\xE9\nbob-1 three\n");
  ExpectRefusal(work_, kCheck, {"data/text:2", "0xE9", "not UTF-8"});
  work_.Write("data/text", "ann-1 one\nann-2\nbob-1 one\u00A0two\n");
  EXPECT_THAT(work_.Run(kCheck).err, ::testing::HasSubstr("is valid"));
}

TEST_F(DataDirRow, CheckTakesUtf8InAnyLocale) {
  work_.Write("data/text", "ann-1 naïve à\nann-2 日本語\nbob-1 ελληνικά עברית\n");
  for (const char* locale : {"C", "C.UTF-8", "C.utf8", "xx_YY.ISO-8859-1"}) {
    ExpectValid(fmt::format("env LC_ALL={} ", locale));
  }
}

TEST_F(DataDirRow, CheckGoesOnAfterABlankLine) {
  work_.Write("data/utt2spk", "ann-1 ann\n\n \t\nann-2 ann\nbob-1 bob\n");
  ExpectValid();
  work_.Write("data/text", "ann-1 one\nann-2\n");
  ExpectRefusal(work_, kCheck, {"data/utt2spk:5", "'bob-1'", "missing from data/text"});
}

TEST_F(DataDirRow, CheckReportsEveryMissingAudioFile) {
  work_.Write("data/wav.scp", "ann-1 gone.wav\nann-2 touch ran |\nbob-1 my audio/b.wav\n");
  const CommandResult result = ExpectRefusal(work_, kCheck, {"data/wav.scp:1", "'ann-1'", "gone.wav", "No such file"});
  ExpectWarning(result.err, {"data/wav.scp:3", "my audio/b.wav"});
}

TEST_F(DataDirRow, RepairKeepsTheUtteranceAfterAByteOrderMark) {
  for (const char* name : {"text", "wav.scp"}) {
    work_.Write(fmt::format("data/{}", name), WithBom(clean_[name]));
    ExpectRepairedToClean();
  }
  work_.Write("data/text", "ann-1 \uFEFFone two\nann-2 \uFEFF\n\uFEFFbob-1 three\n");  // Pasted from a file each
  ExpectRepairedToClean();
}

TEST_F(DataDirRow, RepairNamesBothTranscriptsOfOneId) {
  work_.Write("data/text", clean_["text"] + "ann-1 one too\n");
  ExpectRefusal(work_, kRepair, {"'ann-1'", "data/text:1", "one two", "data/text:4", "one too"});
}

using DataDirTools = DataDirRow;

TEST_F(DataDirTools, CheckFindsEachKindOfFault) {
  const std::vector<std::tuple<std::string, std::string, Facts>> cases{
      {"wav.scp", clean_["wav.scp"] + "bob-1 a.wav\n", {"wav.scp:4", "repeated from data/wav.scp:3"}},
      {"wav.scp", "ann-1 a.wav\nann-2\nbob-1 a.wav\n", {"wav.scp:2", "nothing follows"}},
      {"wav.scp", clean_["wav.scp"] + "eve-1 a.wav\n", {"wav.scp:4", "'eve-1'", "missing from data/utt2spk"}},
      {"wav.scp", "ann-1 a.wav:99999\nann-2 a.wav\nbob-1 a.wav\n", {"wav.scp:1", "before the offset 99999"}},
      {"text", "ann-1 <s> one\nann-2\nbob-1\n", {"text:1", "'<s>' is reserved"}},
      {"text", AsUtf16(clean_["text"]), {"data/text", "UTF-16"}},
      {"utt2spk", "ann-1 ann\nann-2 ann lee\nbob-1 bob\n", {"utt2spk:2", "2 fields"}},
      {"spk2utt", "ann ann-1\nbob bob-1\n", {"spk2utt:1", "utt2spk gives 'ann-2'"}},
      {"spk2gender", "ann f\n", {"utt2spk:3", "speaker 'bob'", "data/spk2gender"}},
      {"spk2gender", "ann female\nbob m\n", {"spk2gender:1", "m or f"}},
      {"utt2dur", "ann-1 1\nann-2 0,5\nbob-1 1\n", {"utt2dur:2", "'0,5'"}},
  };
  for (const auto& [name, text, facts] : cases) {
    Restore();
    work_.Write("data/" + name, text);
    EXPECT_THAT(ExpectRefusal(work_, kCheck, facts).err, Not(HasSubstr("WARNING"))) << "one fault, one message";
  }
  Restore();
  ExpectRefusal(work_, "validate-data-dir data", {"data/feats.scp", "missing", "--no-feats"});
  ExpectRefusal(work_, "validate-data-dir a.wav", {"a.wav", "it is a file"});
}

TEST_F(DataDirTools, RepairKeepsWhatAllTablesKnowAndEveryOldFile) {
  work_.Write("data/wav.scp", "r2 a.wav\nr1\ta.wav\nr1 a.wav\nunused a.wav\n");
  work_.Write("data/segments", "bob-1 r2 0 1\nann-2 r1 0.5 0.2\nann-1 r1 0 0.5 0\neve-1 r1 0 1\n");
  work_.Write("data/text", "ann-1  one\ttwo\nann-2 x\n");
  work_.Write("data/spk2gender", "bob m\nann f\n");
  work_.Run("cp -r data before");
  const std::string err = work_.Run(kRepair).err;
  ExpectWarning(err, {"segments:2", "reversed"});
  ExpectWarning(err, {"'bob-1'", "dropped", "data/text"});
  ExpectWarning(err, {"'eve-1'", "dropped", "utt2spk"});
  EXPECT_THAT(err, HasSubstr("Kept 1 of the 4"));
  EXPECT_EQ(work_.Run("cd data; cat wav.scp segments text utt2spk spk2utt spk2gender").out,
            "r1 a.wav\nann-1 r1 0 0.5 0\nann-1 one two\nann-1 ann\nann ann-1\nann f\n");
  work_.Run(kCheck);
  EXPECT_THAT(work_.Run(kRepair).err, HasSubstr("No file needed a change"));
  work_.Run(fmt::format("echo >>data/text; {}; diff -r before data/.backup/1; test -s data/.backup/2/text", kRepair));
}

TEST_F(DataDirTools, RepairMakesTheSpeakerMaps) {
  for (const char* name : {"utt2spk", "spk2utt"}) {
    work_.Run(fmt::format("rm data/{}", name));
    ExpectRepairedToClean();
  }
  work_.Run(fmt::format("rm data/{{utt2spk,spk2utt}}; {}", kRepair));
  EXPECT_EQ(work_.Read("data/utt2spk"), "ann-1 ann-1\nann-2 ann-2\nbob-1 bob-1\n");
  ExpectValid();
}

TEST_F(DataDirTools, RepairDropsMissingAudioOnlyOnRequestAndNeverEverything) {
  work_.Write("data/wav.scp", "ann-1 gone.wav\nann-2 a.wav\nbob-1 a.wav\n");
  EXPECT_THAT(work_.Run(kRepair).err, HasSubstr("Kept 3 of the 3"));
  EXPECT_THAT(work_.Run("fix-data-dir --drop-missing-audio data").err, Mentions("gone.wav", "Kept 2 of the 3"));
  work_.Write("data/text", "ANN-2 one\n");
  ExpectRefusal(work_, kRepair, {"no utterance", "nothing was changed"});
}

TEST_F(DataDirTools, RepairLeavesASharedFileAlone) {
  work_.Write("shared", WithCrLf(clean_["text"]));
  work_.Run("ln -sf ../shared data/text; echo >>data/utt2spk");
  ExpectRefusal(work_, kRepair, {"data/text", "link"});
}

}  // namespace
}  // namespace doppio::testing
