// Failing commands and full disks. /dev/full stands for a full disk, and a limit on file size for one that fills up.

#include "bad-input/fixture.h"
#include "support/expect.h"

namespace doppio::testing {
namespace {

constexpr const char* kNoSpace = "No space left on device";
constexpr const char* kTooLarge = "File too large";

class PipeRow : public BadInput {
 protected:
  static std::string Train(const std::string& pipe) { return "nnet3-train net.raw 'ark,bg:" + pipe + " |' result"; }

  void MakeLargeModel(int32_t dim) const {
    MakeModel(Replaced(Replaced(kNetwork, "dim=12", "dim=" + std::to_string(dim)), "dim=24",
                       "dim=" + std::to_string(2 * dim)));
  }

  void RejectsAudioFrom(const std::string& command, const Facts& facts) const {
    MakeAudio();
    work_.Write("piped.scp", Replaced(work_.Read("wav.scp"), "u2.wav", command + " |"));
    Refused("compute-mfcc-feats scp:piped.scp ark:result", facts);
    EXPECT_EQ(Warned("compute-mfcc-feats scp,p:piped.scp ark:result", facts).result,
              ResultOf("compute-mfcc-feats 'scp:grep -v u2 wav.scp |' ark:result"));
  }
};

TEST_F(PipeRow, EarlyStageFails) {
  MakeExamples();
  work_.Write("cut", work_.Read("egs").substr(0, work_.Read("egs").size() / 2 + 40));
  const std::string pipe =
      "nnet3-copy-egs ark:cut ark:- | nnet3-shuffle-egs ark:- ark:- | nnet3-merge-egs --minibatch-size=2 ark:- ark:-";
  ExpectRefusalBy(work_, "nnet3-train", Train(pipe), {pipe, "exit status 255"});
  Refused(Train("(cat merged; exit 3) | cat | cat"), {"(cat merged; exit 3) | cat | cat", "exit status 3"});
}

TEST_F(PipeRow, LastStageFails) {
  MakeExamples();
  Refused(Train("cat merged | (cat; exit 3)"), {"cat merged | (cat; exit 3)", "exit status 3"});
  Refused(Train("cat merged | (head -c 1000; exit 4)"), {"head -c 1000", "exit status 4"});
}

TEST_F(PipeRow, AudioCommandFailsAtOnce) {
  RejectsAudioFrom("cat gone.wav", {"piped.scp:2:", "'u2'", "'cat gone.wav'", "exit status 1"});
  RejectsAudioFrom("./decoder u2.wav", {"piped.scp:2:", "'u2'", "'./decoder u2.wav'", "exit status 127"});
}

TEST_F(PipeRow, AudioCommandFailsPartWay) {
  RejectsAudioFrom("head -c 3000 u2.wav; exit 3", {"piped.scp:2:", "'u2'", "head -c 3000 u2.wav", "exit status 3"});
  RejectsAudioFrom("(cat u2.wav; exit 4) | cat", {"piped.scp:2:", "'u2'", "cat u2.wav", "exit status 4"});
}

TEST_F(PipeRow, CommandForAModelOrAScriptFails) {
  MakeModel();
  MakeFeatures();
  for (const std::string writer : {"cat", "head -c 25"}) {
    Refused("nnet3-copy '" + writer + " net.raw; exit 3 |' result", {writer + " net.raw", "exit status 3"});
    Refused("copy-feats 'scp:" + writer + " feats.scp; exit 3 |' ark:result", {writer + " feats.scp", "exit status 3"});
  }
  Refused("copy-feats 'scp:head -c 17 feats.scp; exit 3 |' ark:result", {"head -c 17 feats.scp", "exit status 3"});
}

TEST_F(PipeRow, OutputCommandFails) {
  MakeLargeModel(5000);
  MakeFeatures();
  Refused("copy-feats ark:feats.ark 'ark:| gzip -c >/dev/full'", {"'gzip -c >/dev/full'", "exit status 1"});
  Refused("nnet3-copy net.raw '| gzip -c >/dev/full'", {"'gzip -c >/dev/full'", "exit status 1"});
  Refused("nnet3-copy net.raw '| exit 3 | cat'", {"'exit 3 | cat'", "exit status 3"});
}

// The inputs are bad too, so any work that came first would give another error.
TEST_F(PipeRow, OutputFolderIsMissing) {
  MakeModel();
  work_.Write("junk", "junk\n");
  for (const std::string command :
       {"nnet3-train net.raw ark:junk ", "nnet3-combine net.raw ark:junk ", "nnet3-init junk ", "nnet3-copy junk ",
        "nnet3-average junk junk ", "nnet3-am-copy junk ", "nnet3-am-init junk junk ",
        "nnet3-compute net.raw ark:junk ark:", "compute-mfcc-feats scp:junk ark:"}) {
    Refused(command + "exp/final", {"exp/final", "No such file or directory"});
  }
}

TEST_F(PipeRow, DiskIsFull) {
  MakeLargeModel(100);
  MakeFeatures();
  Refused("nnet3-copy net.raw /dev/full", {"/dev/full", kNoSpace});
  Refused("copy-feats ark:feats.ark ark:/dev/full", {"/dev/full", kNoSpace});
  Refused("copy-feats ark:feats.ark ark,scp:result,/dev/full", {"/dev/full", kNoSpace});
  Refused("ulimit -f 1; copy-feats ark:feats.ark ark,scp:result,offsets", {"result", kTooLarge});
}

TEST_F(PipeRow, DiskIsFullUnderStandardOutput) {
  MakeModel();
  MakeFeatures();
  Refused("nnet3-info net.raw >/dev/full", {"standard output", kNoSpace});
  Refused("feat-to-len ark:feats.ark >/dev/full", {"standard output", kNoSpace});
  Refused("nnet3-info --version >/dev/full", {"standard output", kNoSpace});
}

TEST_F(PipeRow, WriteFailsOverAModel) {
  MakeLargeModel(100);
  Refused("ulimit -f 4; nnet3-copy --scale=2 net.raw net.raw", {"net.raw", kTooLarge});
}

TEST_F(PipeRow, KilledWhileReplacingAModel) {
  MakeLargeModel(30000);
  const std::string whole = ResultOf("nnet3-copy --binary=false net.raw result");
  const std::string kill_once_written = R"sh(
      nnet3-copy --binary=false - final.raw <net.raw & tool=$!
      while kill -0 $tool; do
        for file in /proc/$tool/fd/[3-9]; do
          if [[ -s $file && $(readlink $file) == "$(pwd -P)"/* ]]; then kill -9 $tool || true; break 2; fi
        done
      done
      wait $tool)sh";
  bool interrupted = false;
  for (int attempt = 0; attempt < 10 && !interrupted; ++attempt) {
    work_.Write("final.raw", "the old model");
    const int status = work_.Try(kill_once_written).status;
    interrupted = status == 128 + 9 && work_.Read("final.raw") == "the old model";
    EXPECT_TRUE(interrupted || work_.Read("final.raw") == whole);
  }
  EXPECT_TRUE(interrupted);
}

TEST_F(PipeRow, SameArchiveAsInputAndOutput) {
  MakeFeatures();
  const std::string clean = "copy-feats --compress ark:feats.ark ark:result";
  Same(clean, "cp feats.ark result; copy-feats --compress ark:result ark:result");
  Same(clean, "copy-feats ark:feats.ark ark,scp:result,list; copy-feats --compress scp:list ark,scp:result,list");
}

}  // namespace
}  // namespace doppio::testing
