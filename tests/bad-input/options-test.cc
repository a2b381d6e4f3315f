// Options, on the command line and in files.

#include "bad-input/fixture.h"
#include "base/text.h"

namespace doppio::testing {
namespace {

const std::string kOptions = "--num-ceps=10\n--use-energy=false\n--low-freq=40\n";

class OptionRow : public BadInput {
 protected:
  OptionRow() { MakeAudio(); }

  static std::string Mfcc(const std::string& options) {
    return "compute-mfcc-feats " + options + " scp:wav.scp ark:result";
  }

  void Reads(const std::string& file) const {
    work_.Write("mfcc.conf", file);
    Same(Mfcc(Replaced(kOptions, "\n", " ")), Mfcc("--config=mfcc.conf"));
  }

  // As the second line of a file.
  void Rejects(const std::string& line, Facts facts) const {
    work_.Write("mfcc.conf", "--dither=0\n" + line + "\n");
    facts.emplace_back("mfcc.conf:2:");
    Refused(Mfcc("--config=mfcc.conf"), facts);
  }
};

TEST_F(OptionRow, LineEndsCommentsTabsAndBlankLines) {
  Reads(WithCrLf(kOptions));
  Reads("# für 16 kHz\n" + Replaced(kOptions, "\n", "  # --num-ceps=3\n"));
  Reads("\t" + Replaced(kOptions, "\n", "\t\n\t"));
  Reads(Replaced(kOptions, "\n", "\n\n \n"));
}

TEST_F(OptionRow, OtherSpellingsAndRepeats) {
  Reads("--NUM-CEPS=10\n--use_energy=false\n--Low_Freq=40\n");
  Reads("--num-ceps=5\n" + kOptions);
  Same(Mfcc("--num-ceps=10"), Mfcc("--num-ceps=5 --NUM_CEPS=10"));
}

TEST_F(OptionRow, ByteOrderMark) { Reads(WithBom(kOptions)); }

TEST_F(OptionRow, SpacesAroundEquals) { Reads(Replaced(kOptions, "=", " = ")); }

TEST_F(OptionRow, UnknownMalformedOrMissing) {
  Rejects("--num-cepps=10", {"--num-cepps", "'--num-ceps'"});
  Rejects("num-ceps=10", {"'num-ceps=10'", "'--num-ceps'"});
  Rejects("-num-ceps=10", {"'-num-ceps=10'", "'--num-ceps'"});
  Rejects("--num-ceps 10", {"'--num-ceps 10'", "'='", "'--num-ceps'"});
  Refused(Mfcc("--num-cepps=10"), {"--num-cepps", "'--num-ceps'"});
  Refused(Mfcc("-num-ceps=10"), {"'-num-ceps=10'", "'--num-ceps'"});
  Refused(Mfcc("--num-ceps 10"), {"--num-ceps=", "needs a value"});
  Refused(Mfcc("--config=conf/mfcc.conf"), {"conf/mfcc.conf", "No such file or directory"});
}

TEST_F(OptionRow, ValueOfTheWrongForm) {
  Rejects("--preemphasis-coefficient=0,97", {"--preemphasis-coefficient", "'0,97'", "number"});
  Rejects("--sample-frequency=16k", {"--sample-frequency", "'16k'", "number"});
  Rejects("--num-ceps=20.5", {"--num-ceps", "'20.5'", "integer"});
  Rejects("--num-ceps=\"20\"", {"--num-ceps", "'\"20\"'", "integer"});
  Rejects("--use-energy=no", {"--use-energy", "'no'", "true or false"});
  Rejects("--num-ceps=10 --low-freq=40", {"--num-ceps", "10 --low-freq=40", "one option"});
  Rejects("--utt2spk=ark:utt2spk --low-freq=40", {"--utt2spk", "ark:utt2spk --low-freq=40", "one option"});
}

TEST_F(OptionRow, EnDashOrUtf16) {
  Rejects("\u2013num-ceps=10", {"typographic dash (U+2013)", "column 1"});
  Refused(Mfcc("\u2013num-ceps=10"), {"typographic dash (U+2013)"});
  work_.Write("mfcc.conf", AsUtf16(kOptions));
  Refused(Mfcc("--config=mfcc.conf"), {"mfcc.conf", "UTF-16"});
}

TEST_F(OptionRow, SettingOutOfRange) {
  Refused(Mfcc("--num-ceps=30"), {"--num-ceps=30", "from 1 to --num-mel-bins=23"});
  Refused(Mfcc("--high-freq=9000"), {"--high-freq=9000", "between 0 and the Nyquist frequency, 8000"});
  Refused(Mfcc("--window-type=hann"), {"--window-type", "'hann'", "povey, hanning, hamming"});
  MakeExamples();
  Refused("nnet3-compute --frames-per-chunk=0 net.raw ark:feats.ark ark:result", {"--frames-per-chunk", "at least 1"});
  Refused(kGetEgs + "--num-frames=0 ark:feats.ark ark:labels ark:result", {"--num-frames=0", "from 1 to"});
  Refused("nnet3-merge-egs --minibatch-size=0 ark:egs ark:result", {"--minibatch-size=0", "at least 1"});
}

TEST_F(OptionRow, FrameLengthInSeconds) {
  Refused(Mfcc("--frame-length=0.025"), {"--frame-length=0.025", "the unit is milliseconds"});
  Refused(Mfcc("--frame-shift=0.01"), {"--frame-shift=0.01", "the unit is milliseconds"});
}

TEST_F(OptionRow, ZeroThatWouldDivide) {
  Refused(Mfcc("--frame-shift=0"), {"--frame-shift", "above 0"});
  MakeExamples();
  Refused("nnet3-train --print-interval=0 net.raw ark:merged result", {"--print-interval", "above 0"});
}

TEST_F(OptionRow, EmptyMelBins) { Refused(Mfcc("--num-mel-bins=200"), {"--num-mel-bins=200", "too many", "empty"}); }

TEST_F(OptionRow, FolderAsOptionFile) {
  work_.Write("conf/mfcc.conf", kOptions);
  Refused(Mfcc("--config=conf"), {"conf", "it is a directory"});
}

TEST_F(OptionRow, OptionAfterTheArguments) {
  Refused(Mfcc("") + " --dither=0", {"'--dither=0'", "options must come first"});
  Refused("compute-mfcc-feats scp:wav.scp --dither=0", {"'--dither=0'", "options must come first"});
}

TEST_F(OptionRow, TableWithoutItsPrefix) {
  Refused("compute-mfcc-feats wav.scp ark:result", {"'scp:wav.scp'"});
  Refused("compute-mfcc-feats scp:wav.scp result", {"'ark:result'"});
}

TEST_F(OptionRow, ListOfAudioAsAnArchive) {
  Refused("compute-mfcc-feats ark:wav.scp ark:result", {"wav.scp", "'scp:'"});
  work_.Write("list", "u1 записи/первая-из-очень-многих-записей.wav\n");
  Refused("compute-mfcc-feats ark:list ark:result", {"list", "'scp:'"});
}

TEST_F(OptionRow, GpuThatIsNotThere) {
  MakeExamples();
  const auto train = [](const std::string& choice) {
    return "CUDA_VISIBLE_DEVICES= nnet3-train --print-args=false --use-gpu=" + choice + " net.raw ark:merged result";
  };
  Refused(train("yse"), {"--use-gpu", "'yse'", "yes, no"});
  const Success run = Succeed(work_, train("yes"));
  EXPECT_EQ(run.result, ResultOf(train("no")));
  EXPECT_THAT(Split(run.err, '\n'), ::testing::Contains(::testing::HasSubstr("CPU")).Times(1));
}

TEST_F(OptionRow, MomentumOfOne) {
  MakeExamples();
  Refused("nnet3-train --momentum=1 net.raw ark:merged result", {"--momentum", "at least 0 and below 1"});
}

TEST_F(OptionRow, EditThatMatchesNothing) {
  MakeModel();
  const std::string edit = "nnet3-copy --edits='set-learning-rate name=lstm* learning-rate=0.5' net.raw result";
  EXPECT_EQ(Warned(edit, {"name=lstm*", "nothing"}).result, work_.Read("net.raw"));
}

}  // namespace
}  // namespace doppio::testing
