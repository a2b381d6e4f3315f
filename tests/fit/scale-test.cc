// nnet3-fit on long recordings, long lists and large language models.

#include "base/random.h"
#include "base/text.h"
#include "fit/data/cuts.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/tones.h"

namespace doppio::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::Not;

TEST(Cuts, FallInPausesAndLeaveOutLongOnes) {
  const std::vector<recognizer::Word> words{{"a", 2, 4},   {"b", 4.25, 6},   {"c", 6.5, 8}, {"d", 8, 10},
                                            {"e", 20, 21}, {"f", 23, 24, 0}, {"g", 24, 25}};
  std::vector<std::string> pieces;
  for (const auto [begin, end, count] : fit::CutAtPauses(words, 25.25, 7).pieces)
    pieces.push_back(fmt::format("{}-{}:{}", begin, end, count));
  EXPECT_THAT(pieces, ElementsAre("150-625:2", "625-1050:2", "1950-2525:3"));
}

// Adds a recording of this many words to a folder of audio with transcripts.
void WriteLongRecording(const Workspace& work, const std::string& name, int count) {
  Random random(count);
  std::string text;
  for (int i = 0; i < count; ++i) text += std::array{"bad ", "cab ", "dec ", "ace ", "be "}[random.Integer(0, 4)];
  work.Write(name + ".wav", WavBytes(SpeakTones(text, 8000, count).samples, 8000));
  work.Write(name + ".txt", text);
}

TEST(FitScale, CutsLongRecordingsAndKeepsTheCuts) {
  const Workspace work;
  WriteToneCorpus(work, "train", 60, 1);
  WriteToneCorpus(work, "test", 10, 2);
  work.Run(kFitTones + "--num-epochs=15 train first; mkdir long");
  WriteLongRecording(work, "long/a", 100);
  WriteLongRecording(work, "long/b", 120);
  const std::string fit = "nnet3-fit --num-threads=1 --max-duration=5 --num-epochs=4 --init=first long model";
  EXPECT_THAT(work.Run(fit).err, ::testing::AllOf(Mentions("2 long recordings at pauses"), Not(Mentions("Dropped"))));
  EXPECT_FALSE(work.Exists("model/.doppio-aligner"));
  EXPECT_THAT(work.Run("nnet3-transcribe model test").err, Mentions("%WER 0.00"));
  EXPECT_THAT(work.Run(fit).err, ::testing::AllOf(Mentions("already trained"), Not(Mentions("Cutting"))));
}

TEST(FitScale, FineTuningKeepsNearTheModelsOwnRate) {
  const Workspace work;
  WriteToneCorpus(work, "train", 20, 1);
  work.Run(kFitTones + "--num-epochs=2 --initial-learning-rate=1e-5 --final-learning-rate=1e-5 train first");
  EXPECT_THAT(work.Run("nnet3-fit --init=first --num-epochs=1 --final-learning-rate=2e-5 train model").err,
              Mentions("rate 2.0e-05"));
}

TEST(FitScale, TrainsAnAlignerIfThereIsNoModel) {
  const Workspace work;
  WriteToneCorpus(work, "train", 12, 1);
  work.Run("mkdir long");
  WriteLongRecording(work, "long/a", 20);
  EXPECT_THAT(work.Run(kFitTones + "--max-duration=3 --num-epochs=1 train long model").err,
              ::testing::AllOf(Mentions("Cutting", "1 long recording at pauses"), Not(Mentions("Dropped"))));

  work.Write("long/a.wav", WavBytes(SpeechLikeSamples(301 * 8000, 1), 8000));
  EXPECT_THAT(work.Try(kFitTones + "long other").Errors(), ElementsAre(Mentions("could not be cut", "--init")));
}

TEST(FitScale, DecodesAPipedRecordingOnce) {
  const Workspace work;
  WriteToneCorpus(work, "train", 2, 1);
  work.Run(R"sh(mkdir plain piped
      for r in 0 1; do
        echo "r$r train/train0$r.wav" >>plain/wav.scp
        echo "r$r echo >>calls; cat train/train0$r.wav |" >>piped/wav.scp
        for i in $(seq 10 49); do echo "u$i-$r r$r 0.0$i 0.$((i + 10))"; echo "u$i-$r be" >>text; done
      done | tee plain/segments >piped/segments
      cp text plain; cp text piped)sh");
  for (const std::string name : {"plain", "piped"})
    work.Run(fmt::format("{0} --run-commands --sample-rate=8000 --num-epochs=2 {1} {1}-model", kFitTones, name));
  EXPECT_EQ(work.Read("calls"), "\n\n");
  EXPECT_TRUE(work.Read("piped-model/final.mdl") == work.Read("plain-model/final.mdl"));

  const std::string words = work.Run("rm calls; nnet3-transcribe --num-threads=1 --run-commands piped-model piped").out;
  EXPECT_EQ(words, work.Run("nnet3-transcribe --num-threads=1 piped-model plain").out);
  EXPECT_EQ(work.Read("calls").size(), 4);
}

TEST(FitScale, ResumesFromTheManifestToTheSameModel) {
  const Workspace work;
  WriteToneCorpus(work, "few", 20, 1);
  work.Run(R"(mkdir train
      for copy in $(seq 10 49); do for file in wav.scp text; do sed "s/^/c$copy-/" few/$file >>train/$file; done; done
      echo "z missing.wav" >>train/wav.scp; echo "z be" >>train/text)");
  const std::string fit = kFitTones + "--num-epochs=2 --cmvn=online train ";
  work.Run(fit + "whole");
  work.Run(fit + "killed & until [ -e killed/checkpoint ]; do sleep 0.002; done; kill -9 $!; wait $! || true");
  EXPECT_THAT(work.Run(fit + "killed").err, Mentions("Resuming", "missing.wav"));
  for (const std::string file : {"final.mdl", "global_cmvn.stats", "dropped.txt", "fit.manifest"})
    EXPECT_TRUE(work.Read("killed/" + file) == work.Read("whole/" + file)) << file;
  EXPECT_THAT(work.Read("killed/settings.txt"), Not(Mentions("the audio, features")));  // Only a whole pass gives it.
}

// "cab" has a twin that sounds the same, so the language model must choose.
TEST(FitScale, RescoresWithWhatTheGraphLeavesOut) {
  const Workspace work;
  WriteToneCorpus(work, "train", 60, 1);
  work.Run(kFitTones + "--num-epochs=15 train first; mkdir many");
  std::string lexicon = "bad b a d\ncab c a b\ntwin c a b\nbe b e\n";
  for (int i = 0; i < 150; ++i) lexicon += fmt::format("w{} e {:c} e {:c}\n", i, 'a' + i % 4, 'a' + i / 4 % 4);
  work.Write("lexicon.txt", lexicon);
  work.Write("long.wav", WavBytes(SpeechLikeSamples(8000 * 7, 1), 8000));
  Random random(1);
  std::string text;
  for (int i = 0; i < 700; ++i) {
    text += fmt::format("u{}", i);
    for (int k = 0; k < 40; ++k) text += fmt::format(" w{}", random.Integer(0, 149));
    text += i % 2 == 0 ? " bad twin\n" : " be cab\n";
  }
  work.Write("many/text", text);
  work.Run(R"(awk '{ print $1, "long.wav" }' many/text >many/wav.scp)");
  work.Run("nnet3-fit --init=first --num-epochs=0 --num-valid-utts=0 --lexicon=lexicon.txt many model");
  EXPECT_THAT(work.Read("model/model.conf"), Mentions("--format-version=2"));
  work.Write("a.wav", WavBytes(SpeakTones("bad cab", 8000, 1).samples, 8000));
  work.Write("b.wav", WavBytes(SpeakTones("be cab", 8000, 1).samples, 8000));
  EXPECT_EQ(work.Run("nnet3-transcribe model a.wav b.wav").out, "a.wav bad twin\nb.wav be cab\n");
  EXPECT_EQ(work.Run("nnet3-export model vosk; nnet3-transcribe vosk a.wav b.wav").out,
            "a.wav bad twin\nb.wav be cab\n");
  EXPECT_TRUE(work.Exists("vosk/rescore/G.carpa"));
  EXPECT_THAT(work.Try("rm model/rescore/G.carpa; nnet3-transcribe model a.wav").Errors(),
              ElementsAre(Mentions("G.carpa")));

  work.Run("nnet3-fit --overwrite --init=first --num-epochs=0 train model; nnet3-export model vosk");
  EXPECT_FALSE(work.Exists("model/rescore/G.fst") || work.Exists("vosk/rescore/G.fst"));
}

}  // namespace
}  // namespace doppio::testing
