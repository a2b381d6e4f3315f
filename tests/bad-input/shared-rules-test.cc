// The rules hold for every reader and writer, not only where Kaldi is known to trip.

#include "bad-input/fixture.h"
#include "support/expect.h"

namespace doppio::testing {
namespace {

class SharedRules : public BadInput {
 protected:
  SharedRules() {
    MakeModel();
    MakeFeatures();
    MakeAudio();
    work_.Write("net.config", kNetwork);
    work_.Write("options", "--binary=false # As text\n--scale=2\n");
    work_.Write("edits", "set-learning-rate name=final learning-rate=0.5\nrename-node old-name=relu new-name=r\n");
    work_.Write("text", "u1 a b\nu2\nu3 ç 字\n");
    work_.Write("hypotheses", "u1 a c\nu2 d\nu3 ç 字\n");
    work_.Write("ranges", "u1 0 0 2 10 3\nu2 0 0 0 15 1\nu3 0 0 0 5 1\nu4 0 0 5 5 0\n");
    work_.Run("nnet3-copy --binary=false net.raw text.raw; copy-feats ark:feats.ark ark,t:text.ark");
  }

  // Each kind of text file, and a command that reads it as FILE.
  const std::map<std::string, std::string> readers_{
      {"net.config", "nnet3-init FILE result"},
      {"options", "nnet3-copy --config=FILE net.raw result"},
      {"edits", "nnet3-copy --edits-config=FILE net.raw result"},
      {"feats.scp", "copy-feats scp:FILE ark:result"},
      {"wav.scp", "wav-pack-noise scp:FILE result"},
      {"text.ark", "copy-feats ark:FILE ark:result"},
      {"labels", kGetEgs + "ark:feats.ark ark:FILE ark:result"},
      {"text.raw", "nnet3-copy FILE result"},
      {"text", "compute-wer ark:FILE ark:hypotheses >result"},
      {"ranges", "nnet3-xvector-get-egs --num-pdfs=7 FILE ark:feats.ark ark:result"},
  };
};

TEST_F(SharedRules, AnyWayOfSavingText) {
  for (const auto& [name, command] : readers_) {
    const std::string text = work_.Read(name);
    const std::string clean = ResultOf(Replaced(command, "FILE", name));
    for (const std::string& saved : {WithBom(WithCrLf(text)), Replaced(text, "\n", "\r"), Replaced(text, " ", "\t"),
                                     "\n " + Replaced(text, "\n", " \n\t\n  "), text.substr(0, text.size() - 1)}) {
      work_.Write("saved", saved);
      EXPECT_TRUE(ResultOf(Replaced(command, "FILE", "saved")) == clean) << name << ":\n" << saved.substr(0, 200);
    }
  }
}

TEST_F(SharedRules, OtherContentIsNamed) {
  for (const auto& [name, command] : readers_) {
    const std::string reader = Replaced(Replaced(command, "FILE", "saved"), "result", "/dev/null");
    work_.Run("gzip -c " + name + " >saved");
    Refused(reader, {"saved", "gzip"});
    work_.Write("saved", "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n");
    Refused(reader, {"saved", "Git LFS"});
    for (const size_t without_mark : {0, 2}) {
      work_.Write("saved", AsUtf16(work_.Read(name)).substr(without_mark));
      Refused(reader, {"saved", "UTF-16"});
    }
  }
}

TEST_F(SharedRules, ArchiveAsAScript) {
  Refused("copy-feats scp:feats.ark ark:result", {"feats.ark:1:", "binary", "'ark:'"});
}

TEST_F(SharedRules, ACommandThatFailsIsBlamedForItsHalfLine) {
  Refused("nnet3-init 'head -c 50 net.config; exit 3 |' result", {"head -c 50 net.config", "exit status 3"});
}

TEST_F(SharedRules, AnOutputCommandStartsOnlyWithOutput) {
  work_.Write("final.gz", "the old model");
  Refused("nnet3-train net.raw ark:/dev/null '| gzip -c >final.gz'", {"no examples"});
}

TEST_F(SharedRules, AnEntryThatLooksCommentedOutIsReadWithAWarning) {
  work_.Write("list.scp", "#u1 feats.ark:3\n");
  EXPECT_EQ(Warned("feat-to-len scp:list.scp ark,t:result", {"list.scp:1:", "no comments"}).result, "#u1 20 \n");
}

TEST_F(SharedRules, OptionFilesDoNotNest) {
  work_.Write("outer", "--config=options\n");
  Refused("nnet3-copy --config=outer net.raw result", {"outer:1:", "repeat --config"});
}

TEST_F(SharedRules, ACommandInAnOptionFileKeepsItsOptions) {
  work_.Write("weights", "--spk2utt=ark:echo s u1 --binary=false | cut -d' ' -f1,2 |\n");
  Same("compute-cmvn-stats '--spk2utt=ark:echo s u1 |' ark:feats.ark ark:result",
       "compute-cmvn-stats --config=weights ark:feats.ark ark:result");
}

TEST_F(SharedRules, InfiniteFactors) {
  Refused("nnet3-copy --scale=inf net.raw result", {"--scale", "out of range"});
  Refused("nnet3-copy --learning-rate=inf net.raw result", {"--learning-rate", "out of range"});
}

}  // namespace
}  // namespace doppio::testing
