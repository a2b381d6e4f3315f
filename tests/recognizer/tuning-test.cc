// A published model through nnet3-fit --init, nnet3-update-graph and nnet3-export.

#include "support/data.h"
#include "support/expect.h"
#include "support/published.h"
#include "support/tones.h"

namespace doppio::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::Not;

// Training takes most of the time, so each test checks several things.
class Tuning : public ::testing::Test {
 protected:
  // The folder `ahead` is `vosk` with a look-ahead graph. Neither has a tree, a lexicon or names for its phones.
  void SetUp() override {
    WriteVoskModel(work_);
    work_.Run(R"(nnet3-export own ahead; cp -r vosk/ivector vosk/conf ahead; cp vosk/am/final.mdl ahead/am
                 rm ahead/am/tree ahead/graph/phones.txt)");
  }

  std::string Hear(const std::string& model, const std::string& tones) const {
    work_.Write("a.wav", WavBytes(SpeakTones(tones, 8000, 1).samples, 8000));
    return work_.Run("nnet3-transcribe " + model + " a.wav | cut -d' ' -f2-").out;
  }

  std::vector<std::string> Errors(const std::string& command) const { return work_.Try(command).Errors(); }

  Workspace work_;
};

TEST_F(Tuning, ImportingAndExportingChangeNothing) {
  WriteOnlineFolder(work_, "online");
  WriteLookAheadModel(work_, "const", "const");
  for (const std::string model : {"ahead", "vosk", "online", "const"}) {
    const auto transcripts = [&](const std::string& folder) {
      return work_.Run("nnet3-transcribe --format=json --nbest=2 " + folder + " test").out;
    };
    work_.Run("rm -rf imported; nnet3-fit --num-epochs=0 --init=" + model + " train imported");
    EXPECT_EQ(transcripts("imported"), transcripts(model)) << model;
    EXPECT_EQ(work_.Run("awk '{ print $1, NF - 1 }' imported/lexicon.txt").out, "ace 3\nbad 3\nbe 2\ncab 3\ndec 3\n");
    work_.Run("nnet3-export imported exported; nnet3-export --format=kaldi imported kaldi");
    if (model != "online") {  // Vosk has other rules for i-vectors and for the graph's costs.
      EXPECT_EQ(transcripts("exported"), transcripts(model)) << model;
    }
    EXPECT_EQ(work_.Run("nnet3-transcribe kaldi test").out, work_.Read("test/text")) << model;
  }
  work_.Run(
      "mkdir -p own/ivector; echo mine >own/ivector/final.ie; nnet3-fit --overwrite --num-epochs=0 --init=vosk train "
      "own");
  EXPECT_EQ(work_.Read("own/.backup/1/ivector/final.ie"), "mine\n");
  EXPECT_THAT(Errors("rm imported/ivector/final.ie; nnet3-transcribe imported test"),
              ElementsAre(Mentions("final.ie")));
}

TEST_F(Tuning, KeepsTheOldWordsAndLearnsNewOnes) {
  // The new corpus is in capitals, and has "bee" for "be" and no "dec".
  work_.Run(R"(cp -r train new; grep -v dec train/text | sed -E 's/ be\b/ bee/g; s/ .*/\U&/' >new/text
               awk 'NR == FNR { has[$1]; next } $1 in has' new/text train/wav.scp >new/wav.scp; rm new/utt2spk)");
  work_.Write("lexicon.txt", "ace A C E\nbad B A D\nbe B E\ncab C A B\ndec D E C\nbee B E\n");
  const std::string fit = "nnet3-fit --num-threads=1 --num-epochs=2 --conditions=0 --lexicon=lexicon.txt --valid=new ";
  EXPECT_THAT(work_.Run(fit + "--init=ahead --specialize=0.9 new tuned").err,
              Mentions("with the transcripts mixed in", "Tuning:", "before and 0.0% after"));
  EXPECT_THAT(work_.Read("tuned/report.html"), Mentions("before and 0.0% after"));
  EXPECT_EQ(Hear("tuned", "dec cab be"), "dec cab bee\n");
  const auto network = [&](const std::string& path) {
    return work_.Run("nnet3-am-copy --binary=false " + path + " -").out;
  };
  EXPECT_NE(network("tuned/final.mdl"), network("ahead/am/final.mdl"));

  // A graph without its language model stays, unless another is asked for.
  EXPECT_THAT(work_.Run(fit + "--init=vosk new kept").err, Mentions("gets no new words"));
  EXPECT_EQ(Hear("kept", "dec cab be"), "dec cab be\n");
  work_.Run(fit + "--init=vosk --specialize=1 new replaced");
  EXPECT_EQ(Hear("replaced", "cab be"), "cab bee\n");

  // Transcripts that belong to other recordings can only do harm.
  work_.Run("cp -r train wrong; sed -i 's/ .*/ dec/' wrong/text");
  EXPECT_THAT(work_
                  .Run("nnet3-fit --init=ahead --valid=test --specialize=0.95 --initial-learning-rate=0.02 "
                       "--num-epochs=3 --frames-per-minibatch=600 wrong harmed")
                  .err,
              Mentions("Worse:", "is kept"));
  EXPECT_EQ(network("harmed/final.mdl"), network("ahead/am/final.mdl"));
  EXPECT_THAT(Errors("nnet3-fit --init=ahead --cmvn=online train other"), ElementsAre(Mentions("--specialize=1")));
}

TEST_F(Tuning, LearnsTheWordsOfHeldOutUtterancesToo) {
  work_.Write("lexicon.txt", "ace A C E\nbad B A D\nbe B E\ncab C A B\ndec D E C\nebb E B\neda E D A\ndab D A B\n");
  work_.Run("mkdir two");
  for (const auto& [word, tones] : {std::pair{"ebb", "eb"}, {"eda", "eda"}}) {
    work_.Write(fmt::format("two/{}.wav", word),
                WavBytes(SpeakTones(fmt::format("cab {}", tones), 8000, 1).samples, 8000));
    work_.Write(fmt::format("two/{}.txt", word), fmt::format("cab {}\n", word));
  }
  work_.Run(
      "nnet3-fit --init=ahead --lexicon=lexicon.txt --num-epochs=1 --num-valid-utts=1 --conditions=0 "
      "--initial-learning-rate=1e-6 two tuned");
  const std::string print = "LD_PRELOAD=libfstngram.so fstprint --osymbols=tuned/graph/words.txt tuned/graph/Gr.fst";
  EXPECT_THAT(work_.Run(print).out, ::testing::AllOf(Mentions("ebb", "eda"), Not(Mentions("dab"))));
}

TEST_F(Tuning, ReadsTheListedLexiconOfAGraphWithoutWordBoundaries) {
  work_.Run(R"(rm vosk/graph/phones/word_boundary.int; cp -r vosk listed
    awk 'FILENAME ~ /phones/ { phone[$1] = $2; next } FILENAME ~ /words/ { word[$1] = $2; next }
      { printf "%s %s", word[$1], word[$1]
        for (i = 2; i <= NF; i++) printf " %s", phone[$i "_" (i == 2 ? "B" : i == NF ? "E" : "I")]
        print "" }' own/phones.txt own/graph/words.txt own/lexicon.txt >listed/graph/phones/align_lexicon.int)");
  const std::string fit = "nnet3-fit --num-epochs=1 --conditions=0 --specialize=1 ";
  EXPECT_THAT(Errors(fit + "--init=vosk train none"), ElementsAre(Mentions("--lexicon")));
  work_.Run(fit + "--init=listed train tuned");
  EXPECT_EQ(Hear("tuned", "dec cab be"), "dec cab be\n");
  EXPECT_THAT(Errors("echo 1 1 9999 >>listed/graph/phones/align_lexicon.int; " + fit + "--init=listed train bad"),
              ElementsAre(Mentions("align_lexicon.int:6", "'9999'")));
}

TEST_F(Tuning, OurOwnModelStaysGeneralIfItHasALargeVocabulary) {
  work_.Run(
      R"(for word in {a..e}{a..e}{a..e}{a..e}{a..e}{a,b} ace bad be cab dec; do echo $word $(sed 's/./& /g' <<<$word); done >many.txt
               nnet3-fit --init=own --num-epochs=0 --lexicon=many.txt train general)");
  const std::string fit = "nnet3-fit --num-epochs=1 --conditions=0 ";
  EXPECT_THAT(work_.Run(fit + "--init=general test a").err, Mentions("with the transcripts mixed in"));
  EXPECT_THAT(work_.Run(fit + "--init=own test b").err, Mentions("model from the transcripts"));
}

TEST_F(Tuning, TheRecipeGoesFromDownloadToExport) {
  work_.Run("cp -rL " + SourcePath("egs/prompts/s5") + R"sh(/{*.sh,conf,local,utils} .
    share=corpus/usr/share; sounds=$share/asterisk/sounds/en_US_f_Allison
    mkdir -p $sounds $share/doc/asterisk-core-sounds-en $share/pocketsphinx/model/en-us
    cp train/*.wav $sounds; cp own/lexicon.txt $share/pocketsphinx/model/en-us/cmudict-en-us.dict
    sed 's/ /: /' train/text | gzip >$share/doc/asterisk-core-sounds-en/core-sounds-en.txt.gz
    python3 -m zipfile -c published.zip ahead; head -c 1000 published.zip >cut.zip; echo 'ebb p5 p2' >words.txt)sh");
  const std::string run =
      "DOPPIO_BIN=$(dirname \"$(command -v nnet3-fit)\") ./fine_tune.sh --corpus corpus --words words.txt "
      "--fit-opts '--num-epochs=1 --conditions=0' --url file://$PWD/";
  EXPECT_THAT(work_.Try(run + "cut.zip").err, Mentions("not a whole zip archive"));
  EXPECT_FALSE(work_.Exists("downloads/cut"));
  EXPECT_THAT(work_.Run(run + "published.zip").out, Mentions("before: %WER", "after: %WER 0.00"));
  EXPECT_EQ(Hear("exp/fine_tune/vosk-model", "cab eb ace"), "cab ebb ace\n");
}

TEST_F(Tuning, UpdatesTheGraphWithoutAudio) {
  work_.Write("words.txt", "Ebb p5 p2\n");
  work_.Write("remove.txt", "CAB\n");
  work_.Write("text.txt", "Taxi, ace!\nBad taxi.\n");
  work_.Write("taxi.txt", "taxi p3 p1 p2\n");
  work_.Run("nnet3-update-graph --words=words.txt ahead more; nnet3-export more exported");
  EXPECT_EQ(Hear("exported", "cab eb ace"), "cab ebb ace\n");
  EXPECT_EQ(Hear("--grammar='[\"ebb ace\"]' exported", "eb ace"), "ebb ace\n");
  work_.Run("nnet3-update-graph --remove=remove.txt --words=taxi.txt --text=text.txt more more");
  EXPECT_EQ(Hear("more", "cab eb dec"), "taxi ebb dec\n");

  // Our own model spells its words, and keeps a static graph.
  work_.Write("text.txt", "cab deb\nxyz\n");
  EXPECT_THAT(work_.Run("nnet3-update-graph --text=text.txt own spelt").err, Mentions("Left out 1 word", "xyz"));
  EXPECT_EQ(Hear("spelt", "cab deb ace"), "cab deb ace\n");
  EXPECT_TRUE(work_.Exists("spelt/graph/HCLG.fst"));

  work_.Write("bad.txt", "new york\n");
  EXPECT_THAT(Errors("nnet3-update-graph --words=bad.txt ahead out"),
              ElementsAre(Mentions("bad.txt", "'york' in 'new'")));
  EXPECT_THAT(Errors("nnet3-update-graph --words=remove.txt vosk out"), ElementsAre(Mentions("--specialize=1")));
  EXPECT_THAT(Errors("echo zzz | nnet3-update-graph --words=- ahead out"), ElementsAre(Mentions("cannot be guessed")));
  EXPECT_THAT(Errors("nnet3-update-graph --words=words.txt ahead own"), ElementsAre(Mentions("give a new folder")));
  EXPECT_FALSE(work_.Exists("out"));

  // A graph that the user has put in is exported as it is.
  work_.Run("cp spelt/graph/{HCLG.fst,words.txt} own/graph; nnet3-export own exported");
  EXPECT_EQ(Hear("exported", "cab deb ace"), "cab deb ace\n");
  EXPECT_THAT(work_.Run("ls exported/graph").out, Not(Mentions("HCLr.fst")));
}

}  // namespace
}  // namespace doppio::testing
