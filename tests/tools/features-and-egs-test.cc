#include "support/data.h"
#include "support/expect.h"
#include "support/outcomes.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

class FeaturesAndEgs : public ::testing::Test {
 protected:
  FeaturesAndEgs() {
    work_.Write("a.wav", WavBytes(SpeechLikeSamples(4000, 1), 16000));
    work_.Write("wav.scp", "a a.wav\n");
    work_.Write("feats", "a [ 1 2\n3 4 ]\nb [ 5 6\n7 8 ]\n");
    work_.Write("post", "a [ 0 1 ] [ 1 1 ]\nb [ 2 1 ] [ 0 1 ]\n");
  }

  // The command, which writes to "out", gives one error, and leaves the old file and nothing else.
  template <typename... Pieces>
  void ExpectError(const std::string& command, Pieces... pieces) const {
    work_.Write("out", "old");
    ExpectRefusal(work_, command, {pieces...});
  }

  Workspace work_;
};

TEST_F(FeaturesAndEgs, BadFeatureOptions) {
  for (const auto& [option, cause] : {std::pair{"--num-ceps=30", "--num-mel-bins=23"},
                                      {"--high-freq=9000", "8000"},
                                      {"--window-type=gauss", "hamming"},
                                      {"--frame-length=0.025", "milliseconds"},
                                      {"--frame-shift=0", "frame-shift"},
                                      {"--use-energy=false\u00A0", "no-break space"},
                                      {"--window-type=hamming\u00A0", "no-break space"},
                                      {"--num-mel-bins=200", "--num-mel-bins=200"},
                                      {"--vtln-warp=99", "VTLN"},
                                      {"--sample-frequency=inf", "sample-frequency"}}) {
    ExpectError(fmt::format("compute-mfcc-feats {} scp:wav.scp ark:out", option), cause);
  }
}

TEST_F(FeaturesAndEgs, BadAudioLists) {
  work_.Write("empty.wav", "");
  ExpectError("compute-mfcc-feats ark:wav.scp ark:out", "'scp:'");
  for (const auto& [entry, cause] : {std::pair{"gone.wav", "No such file"},
                                     {"empty.wav", "empty"},
                                     {"(head -c 5000 a.wav; exit 7) |", "exit status 7"},
                                     {"false |", "exit status 1"}}) {
    work_.Write("wav.scp", fmt::format("a a.wav\nb {}\n", entry));
    ExpectError("compute-mfcc-feats scp:wav.scp ark:out", "wav.scp:2", "key 'b'", cause);
    EXPECT_EQ(work_.Run("compute-mfcc-feats scp,p:wav.scp ark:- | feat-to-len ark:- ark,t:-").out, "a 23 \n");
  }
}

TEST_F(FeaturesAndEgs, OddAudioGetsAWarningWithItsKey) {
  work_.Write("cut.wav", work_.Read("a.wav").substr(0, 2044));
  work_.Write("brief.wav", WavBytes(Vector(100), 16000));
  work_.Write("slow.wav", WavBytes(Matrix(2, 2000), 8000));
  work_.Write("wav.scp", "a a.wav\na a.wav\nbrief brief.wav\ncut cut.wav\nslow slow.wav\n");
  CommandResult result = work_.Run("compute-fbank-feats scp:wav.scp ark:- | feat-to-len ark:- ark,t:-");
  EXPECT_EQ(result.out, "a 23 \na 23 \nbrief 0 \ncut 4 \n");
  EXPECT_THAT(result.err, Mentions("'a' is repeated", "'brief' has 100 samples", "cut.wav) is truncated",
                                   "4000 samples, but there are 1000", "'slow': its sample rate is 8000",
                                   "--allow-upsample", "skipped 1"));
  result = work_.Run("compute-fbank-feats --allow-upsample scp:wav.scp ark:- | feat-to-len ark:- ark,t:-");
  EXPECT_THAT(result.out, Mentions("slow 23"));
  EXPECT_THAT(result.err, Mentions("'slow' has 2 channels"));
  ExpectError("compute-fbank-feats --channel=2 scp:wav.scp ark:out", "all 5 utterances were skipped");
}

TEST_F(FeaturesAndEgs, BadFeatures) {
  work_.Write("nan", "a [ 1 2\n3 nan ]\n");
  work_.Run(
      "gzip -c feats >feats.gz; copy-feats ark:feats ark,scp:binary,binary.scp; sed s/:2/:9/ binary.scp >stale.scp");
  ExpectError("copy-feats ark:feats.gz ark:out", "feats.gz", "gzip");
  ExpectError("copy-feats scp:stale.scp ark:out", "stale.scp:1", "stale");
  ExpectError("copy-feats ark:/dev/null ark:out", "empty");
  ExpectError("head -c 60 binary | copy-feats ark:- ark,scp:out,out.scp", "truncated", "last good key is 'a'");
  ExpectError("nnet3-copy-egs ark:binary ark:out", "features", "examples");
  for (const char* command :
       {"copy-feats --compress ark:nan", "compute-cmvn-stats ark:nan", "nnet3-get-egs --num-pdfs=3 ark:nan ark:post"}) {
    ExpectError(command + std::string(" ark:out"), "'a'", "NaN at frame 1, column 1");
  }
  EXPECT_THAT(work_.Run("copy-feats ark:nan ark:out").err, Mentions("WARNING", "NaN"));
  EXPECT_THAT(work_.Try("head -c 60 binary | copy-feats ark:- ark,t:-").out,
              Mentions("3 4 ]"));  // A stream gets the good part.
}

TEST_F(FeaturesAndEgs, BadLabels) {
  const std::string get_egs = "nnet3-get-egs --num-frames=2 --num-pdfs=3 ark:feats ark,s,cs:labels ark:out";
  for (const auto& [labels, cause] : {std::pair{"a [ 0 1 ] [ 3 1 ]", "label 3, but with --num-pdfs=3"},
                                      {"a [ -1 1 ] [ 0 1 ]", "label -1"},
                                      {"a [ 0 nan ] [ 0 1 ]", "NaN"},
                                      {"a 0 1\n", "ali-to-post"},
                                      {"c [ 0 1 ]\na [ 0 1 ]\n", "out of order"}}) {
    work_.Write("labels", labels);
    ExpectError(get_egs, "'a'", cause);
  }
  work_.Write("labels", "b [ 0 1 ] [ 0 1 ]\n");
  EXPECT_THAT(work_.Run(get_egs).err, Mentions("Skipping 'a'", "Done 1 utterances, skipped 1"));
  ExpectError("nnet3-get-egs --num-frames=0 --num-pdfs=3 ark:feats ark:post ark:out", "--num-frames=0");
}

TEST_F(FeaturesAndEgs, PipesAndDisks) {
  work_.Run("nnet3-get-egs --num-frames=2 --num-pdfs=3 ark:feats ark:post ark:egs");
  ExpectError("nnet3-merge-egs --minibatch-size=64 ark:egs ark:out", "2 examples", "--minibatch-size=64");
  ExpectError("nnet3-copy-egs 'ark,bg:cat egs gone | nnet3-shuffle-egs ark:- ark:- |' ark:out", "cat egs gone",
              "status 1");
  ExpectError("nnet3-copy-egs ark:egs 'ark:| gzip -c >/dev/full'", "gzip", "status 1");
  ExpectError("nnet3-copy-egs ark:egs ark:- >/dev/full", "standard output", "No space left");
  ExpectError("ulimit -f 2; nnet3-copy-egs --keep-proportion=100 ark:egs ark:out", "out", "File too large");
  // Our own tools stop quietly when their reader has had enough.
  const CommandResult early = work_.Run("feat-to-dim 'ark:copy-feats \"ark:yes a [ 1 2 ] |\" ark:- |' -");
  EXPECT_EQ(early.out, "2\n");
  EXPECT_TRUE(early.Errors().empty());
}

TEST_F(FeaturesAndEgs, ASignalLeavesTheOldFileAndNothingElse) {
  work_.Write("out", "old");
  work_.Run("mkfifo input");
  const std::vector<std::string> before = work_.List();
  // The pipe holds less than this, so the tool is well into its writing when the signal comes.
  work_.Run("copy-feats ark:input ark:out & exec 3>input; seq -f 'u%g [ 1 ]' 90000 >&3; kill $!; ! wait $!");
  EXPECT_EQ(work_.Read("out"), "old");
  EXPECT_EQ(work_.List(), before);
}

TEST_F(FeaturesAndEgs, OutputsOfEveryKind) {
  work_.Run(
      "copy-feats ark:feats ark,scp:x,x.scp; cp x expected; copy-feats ark:x ark:x; copy-feats scp:x.scp "
      "ark,scp:x,x.scp");
  EXPECT_EQ(work_.Read("x"), work_.Read("expected"));
  work_.Run("mkfifo fifo; cat fifo >through & copy-feats ark:x ark:fifo; wait; test -p fifo");
  EXPECT_EQ(work_.Read("through"), work_.Read("expected"));
  EXPECT_EQ(work_.Run("echo first; feat-to-dim ark:x /dev/stdout").out, "first\n2\n");
  work_.Run(
      "ulimit -Sn 256; nnet3-get-egs --num-frames=2 --num-pdfs=3 ark:feats ark:post ark:- | "
      "nnet3-copy-egs --keep-proportion=250 ark:- $(seq -f ark:egs.%g 500); test -s egs.500");
}

}  // namespace
}  // namespace doppio::testing
