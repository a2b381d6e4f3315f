// nnet3-fit and nnet3-transcribe as a user runs them.

#include "base/text.h"
#include "io/folders.h"
#include "nnet3/component/updatable-component.h"
#include "nnet3/model/acoustic-model.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/tones.h"

namespace doppio::testing {
namespace {

using ::testing::ElementsAre;

class FitTool : public ::testing::Test {
 protected:
  FitTool() {
    WriteToneCorpus(work_, "train", 60, 1);
    WriteToneCorpus(work_, "test", 10, 2);
  }

  std::string Fit(const std::string& arguments) const { return work_.Run(kFitTones + arguments).err; }
  std::string Transcribe(const std::string& arguments) const { return work_.Run("nnet3-transcribe " + arguments).out; }

  std::string Refusal(const std::string& command) const {
    const CommandResult result = work_.Try(command);
    EXPECT_NE(result.status, 0) << command;
    return result.Errors().size() == 1 ? result.Errors()[0] : "not one error: " + result.err;
  }

  Workspace work_;
};

TEST_F(FitTool, LearnsFromLettersAndTranscribesInEveryFormat) {
  EXPECT_THAT(Fit("--num-epochs=15 train model"), Mentions("8000 Hz", "5 words spelt with 5 letters", "epoch 15.0/15"));
  const CommandResult result = work_.Run("nnet3-transcribe model test");
  EXPECT_EQ(result.out, work_.Read("test/text"));
  EXPECT_THAT(result.err, Mentions("%WER 0.00"));
  EXPECT_THAT(work_.Read("model/report.html"), Mentions("Finished", "tdnn1.batchrenorm", "data:image/bmp"));

  // In stereo with one silent channel, at another rate, under a name that Kaldi would take for a pipe.
  const Spoken spoken = SpeakTones("cab be dec", 22050, 7);
  Matrix stereo(2, static_cast<int32_t>(spoken.samples.size()));
  for (int32_t i = 0; i < stereo.cols(); ++i) stereo(1, i) = 2 * spoken.samples[i];
  work_.Write("my \"a\" |", WavBytes(stereo, 22050));
  EXPECT_EQ(Transcribe("model my*"), "my_\"a\"_| cab be dec\n");
  EXPECT_THAT(Transcribe("--format=json model my*"),
              Mentions(R"({"id":"my \"a\" |","text":"cab be dec","words":[{"word":"cab","start":0.)"));

  work_.Run("mkdir cut; cp my* whole.wav; echo r whole.wav >cut/wav.scp");
  work_.Write("cut/segments", fmt::format("u r {} -1\n", spoken.times[1].first - 0.1));
  const std::string ctm = Transcribe("--format=ctm model cut");
  const std::vector<std::string_view> fields = SplitWords(ctm);
  ASSERT_EQ(fields.size(), 10) << ctm;
  for (size_t i = 0; i < 2; ++i) {
    EXPECT_EQ(fields[5 * i], "r");
    const double begin = ParseNumber<double>(fields[5 * i + 2]).value();
    EXPECT_NEAR(begin, spoken.times[i + 1].first, 0.1);
    EXPECT_NEAR(begin + ParseNumber<double>(fields[5 * i + 3]).value(), spoken.times[i + 1].second, 0.15);
  }

  work_.Write("cut/segments", "u r 0 -1 1\n");
  EXPECT_THAT(Transcribe("--format=ctm model cut"), ::testing::StartsWith("r 2 "));
  work_.Write("cut/segments", "e r 50 60\n");
  EXPECT_THAT(Refusal("nnet3-transcribe model cut"), Mentions("'e'"));

  const CommandResult partial = work_.Try("nnet3-transcribe model missing.wav whole.wav");
  EXPECT_EQ(partial.out, "whole.wav cab be dec\n");
  EXPECT_THAT(partial.Errors(), ElementsAre(Mentions("1 of 2")));
  work_.Run("sed -i 's/version=1/version=4\\n--new=1/' model/model.conf");
  EXPECT_THAT(Refusal("nnet3-transcribe model test"), Mentions("format version 4", "later release"));
}

TEST_F(FitTool, LearnsWithEitherOptimizerAndInBothDirections) {
  Fit("--num-epochs=15 --optimizer=natural-gradient train natural");
  EXPECT_EQ(Transcribe("natural test"), work_.Read("test/text"));
  work_.Run("nnet3-fit --num-threads=1 --bidirectional --num-epochs=12 --conditions=0 train both");
  EXPECT_THAT(work_.Run("nnet3-am-info both/final.mdl").out, Mentions("SequenceReverseComponent"));
  EXPECT_EQ(Transcribe("both test"), work_.Read("test/text"));
}

TEST_F(FitTool, ResumesToTheSameBitsAfterAnyKill) {
  work_.Write("noise.scp", "n " + work_.Write("n.wav", WavBytes(SpeechLikeSamples(20000, 1), 16000)));
  const std::string options =
      "--num-threads=2 --num-epochs=15 --realign-at=0.4 --average=0.4 --noise=scp:noise.scp --min-snr=20 ";
  EXPECT_THAT(Fit(options + "train whole"), Mentions("clustered a tree"));
  EXPECT_EQ(Transcribe("whole test"), work_.Read("test/text"));

  // Each attempt is killed a little after it has ended a round, so the kills fall all over the run.
  work_.Run(fmt::format(R"(
      for ((i = 0; i < 50; i++)); do
        : >log; {}{} train broken 2>log & pid=$!
        while kill -0 $pid 2>/dev/null && ! grep -q '^epoch' log; do sleep 0.005; done
        sleep 0.0$((i * 13 % 50 + 10)); kill -9 $pid 2>/dev/null || true
        wait $pid && break
        [[ -e broken/model.conf ]] || nnet3-transcribe broken test 2>>refusals || true
      done)",
                        kFitTones, options));
  EXPECT_THAT(work_.Read("broken/fit.log"), Mentions("Resuming from epoch"));
  EXPECT_THAT(work_.Read("refusals"), Mentions("has not finished"));
  for (const std::string name : {"/final.mdl", "/tree", "/graph/HCLG.fst"}) {
    EXPECT_TRUE(work_.Read("whole" + name) == work_.Read("broken" + name)) << name;
  }
}

TEST_F(FitTool, ResumesOnlyFromItsOwnIntactCheckpoint) {
  const std::string command = kFitTones + "--num-epochs=40 ";
  work_.Write("other.xconfig", "input name=input dim=40\noutput-layer name=output include-log-softmax=false\n");
  for (const std::string arguments : {"train model", "--network=other.xconfig train other"}) {
    work_.Run(fmt::format(R"({}{} & pid=$!
        while kill -0 $pid && [[ ! -e {}/checkpoint ]]; do sleep 0.002; done; kill -9 $pid; wait $pid || true)",
                          command, arguments, SplitWords(arguments).back()));
  }
  const std::string intact = work_.Read("model/checkpoint");
  std::string flipped = intact;
  flipped[flipped.size() / 2] ^= 1;
  std::string later = intact;
  later[later.find(' ') + 2] = 2;  // After the token and the size of the number.
  for (const auto& [bytes, cause] :
       std::vector<std::pair<std::string, std::string>>{{flipped, "checksum"},
                                                        {intact.substr(0, intact.size() - 1), "truncated"},
                                                        {"", "empty"},
                                                        {later, "format version 2"},
                                                        {work_.Read("other/checkpoint"), "another run"}}) {
    work_.Write("model/checkpoint", bytes);
    EXPECT_THAT(Refusal(command + "train model"), Mentions("model/checkpoint", cause, "remove the checkpoint"));
  }
}

TEST_F(FitTool, NoticesChangesAndLosesNothing) {
  const std::string command = kFitTones + "--num-epochs=1 ";
  work_.Run(command + "train model");
  const std::string first = work_.Read("model/final.mdl");
  EXPECT_THAT(work_.Run(command + "train model").err, Mentions("already trained"));
  EXPECT_THAT(Refusal(command + "--srand=1 train model"), Mentions("--srand was '0' and is now '1'", "--overwrite"));
  EXPECT_THAT(Refusal(command + "--overwrite --freeze=nothing train model"),
              Mentions("matches no component", "tdnn1.*"));
  EXPECT_THAT(Refusal(command + "--overwrite --renorm-schedule=x=1:0,2:1 train model"), Mentions("'x' matches no"));
  {
    const io::FolderLock lock(work_.Path("model"));
    EXPECT_THAT(Refusal(command + "train model"), Mentions("another run is using model"));
  }
  work_.Run("cp train/train01.wav train/train00.wav");
  EXPECT_THAT(Refusal(command + "train model"), Mentions("the audio", "changed"));
  work_.Run("sed -i '1s/$/ be/' train/text");
  EXPECT_THAT(Refusal(command + "train model"), Mentions("transcripts changed"));
  EXPECT_TRUE(work_.Read("model/final.mdl") == first);
  work_.Run(command + "--overwrite train model; mkdir other; echo mine >other/lexicon.txt");
  EXPECT_FALSE(work_.Read("model/final.mdl") == first);
  EXPECT_THAT(Refusal(command + "train other"), Mentions("other/lexicon.txt would be replaced"));
  EXPECT_THAT(Refusal(command + "train train/"), Mentions("folder of its own"));
}

TEST_F(FitTool, ListsEveryDataFaultWithItsReason) {
  work_.Write("lexicon", "bad B A D\ncab C A B\ndec D E C\nace A C E\nbe B E\n");
  work_.Write("short.wav", WavBytes(Vector(300), 8000));
  work_.Run(R"(head -c 4000 train/train00.wav >cut.wav
               printf '%s\n' 'gone gone.wav' 'short short.wav' 'cut cut.wav' {oov,untold,marked}' test/test00.wav' >>train/wav.scp
               printf '%s\n' 'gone be' 'short bad' 'cut be' 'oov zed' 'unheard be' 'marked <s> be' >>train/text)");
  EXPECT_THAT(Fit("--lexicon=lexicon --num-epochs=1 train model"), Mentions("Dropped:   7", "model/dropped.txt"));
  const std::string dropped = work_.Read("model/dropped.txt");
  EXPECT_THAT(Split(Trim(dropped), '\n'),
              ElementsAre(Mentions("unheard", "not in wav.scp"), Mentions("cut", "truncated"),
                          Mentions("gone", "No such file"), Mentions("marked", "reserved"), Mentions("oov", "'zed'"),
                          Mentions("short", "too short"), Mentions("untold", "no transcript")));
  work_.Run("tr a-z A-Z <lexicon >upper");
  EXPECT_THAT(Fit("--lexicon=upper --num-epochs=1 train other"), Mentions("Dropped:   7"));
}

TEST_F(FitTool, FineTunesAndKeepsFrozenLayersExactly) {
  Fit("--num-epochs=15 train model");
  const std::string tune = "nnet3-fit --num-threads=1 --init=model ";
  work_.Run(tune + "--num-epochs=2 '--freeze=norm,tdnnf2.*' '--learning-rate-factors=*=0.5 output*=0' test tuned");
  const Nnet before = nnet3::ReadAcousticModel(work_.Path("model/final.mdl")).nnet;
  const Nnet after = nnet3::ReadAcousticModel(work_.Path("tuned/final.mdl")).nnet;
  std::vector<std::string> changed;
  before.ForEach<UpdatableComponent>([&](int32_t i, const UpdatableComponent& component) {
    const auto& tuned = dynamic_cast<const UpdatableComponent&>(after.component(i));
    if (Download(component.parameters()) != Download(tuned.parameters())) changed.push_back(before.ComponentName(i));
  });
  EXPECT_THAT(changed, ElementsAre("tdnn1.affine"));
  EXPECT_EQ(before.component(0).Info(), after.component(0).Info());

  // A word that training never saw needs only a new graph.
  work_.Write("new.wav", WavBytes(SpeakTones("bad cad", 8000, 1).samples, 8000));
  work_.Write("lm.arpa", "\\data\\\nngram 1=4\n\\1-grams:\n-99 <s>\n-0.5 </s>\n-0.5 cad\n-0.5 bad\n\\end\\\n");
  work_.Run(tune + "--num-epochs=0 --lm=lm.arpa test regraphed");
  EXPECT_TRUE(work_.Run("nnet3-am-copy model/final.mdl -").out == work_.Read("regraphed/final.mdl"));
  EXPECT_EQ(Transcribe("regraphed new.wav"), "new.wav bad cad\n");
}

TEST_F(FitTool, TakesStoredFeaturesAndIvectorsWithARecurrenceAndTwoOutputs) {
  work_.Run(R"(for d in train test; do
                 compute-fbank-feats --sample-frequency=8000 scp:$d/wav.scp ark,scp:$d/f.ark,$d/feats.scp; rm $d/wav.scp
               done
               awk '{ print $1, "[", NR % 3, "1 ]" }' train/text test/text >ivectors)");
  work_.Write("tiny.xconfig",
              "input name=ivector dim=2\ninput name=input\nbatchnorm-component name=norm\n"
              "relu-batchnorm-layer name=a input=Append(-2,0,2,ReplaceIndex(ivector,t,0)) dim=32\n"
              "fast-lstm-layer name=b cell-dim=8 delay=-3\n"
              "output-layer name=output input=Append(a,b) include-log-softmax=false\n"
              "output-layer name=output-xent input=Append(a,b)\n");
  EXPECT_THAT(Refusal(kFitTones + "train model"), Mentions("needs i-vectors of dimension 2"));
  Fit("--ivectors=ark:ivectors --cmvn=speaker --realign-at=0.5 --num-epochs=15 train model");
  EXPECT_EQ(Transcribe("--ivectors=ark:ivectors model test"), work_.Read("test/text"));
  EXPECT_THAT(Refusal("nnet3-transcribe model test"), Mentions("has no extractor", "--ivectors"));
  EXPECT_THAT(Refusal("nnet3-transcribe --ivectors=ark:ivectors model test/test00.wav"), Mentions("feats.scp"));
  EXPECT_THAT(Refusal("nnet3-export model vosk"), Mentions("unknown kind"));
  EXPECT_THAT(Refusal("nnet3-export model a.onnx"), Mentions("recurrence"));
}

TEST_F(FitTool, ImportsAKaldiModelAndDecodesAsKaldiDid) {
  const std::string kaldi = SharedPath("kaldi-fixtures/an4-chain");
  const std::string corpus = SharedPath("corpora/an4");
  if (kaldi.empty() || corpus.empty()) GTEST_SKIP() << "needs the reference data";
  work_.Run(fmt::format("ln -s {} kaldi; ln -s {} an4; ln -s {} utils; {} an4 test data", kaldi, corpus,
                        SourcePath("egs/utils"), SourcePath("egs/an4/s5/local/prepare_data.sh")));
  EXPECT_THAT(Refusal("nnet3-transcribe kaldi data"), Mentions("nnet3-fit --init=kaldi --num-epochs=0"));
  work_.Run("cp -rL kaldi odd; chmod -R u+w odd; echo 2000000000 >odd/frame_subsampling_factor");
  EXPECT_THAT(Refusal("nnet3-fit --init=odd data model"), Mentions("odd/frame_subsampling_factor", "1 to 100"));
  work_.Run("nnet3-fit --init=kaldi --num-epochs=0 --lexicon=an4/etc/an4.dic --lm=an4/etc/an4.lm data model");
  const std::string differing = work_
                                    .Run(R"(nnet3-transcribe model data | sed 's/\bOH\b/O/g' >ours
      sed 's/\bOH\b/O/g; s/ *$//' kaldi/test_hyp.txt | sort | comm -13 <(sort ours) - | wc -l)")
                                    .out;
  EXPECT_LE(std::stoi(differing), 6);  // Of 130; Kaldi's features had other dither, and were compressed.
}

TEST_F(FitTool, ImportsAModelWhosePhoneOnlyLooksMarkedWithAPosition) {
  work_.Write("lexicon", "bad B A D\ncab t_S A B\ndec D E t_S\nace A t_S E\nbe B E\n");
  work_.Run(R"(prepare-lang --position-dependent-phones=false lexicon old
               make-flat-start-tree --type=mono old old/tree transitions
               nnet3-xconfig --feat-dim=23 --num-targets=12 tiny.xconfig - | nnet3-init - raw
               nnet3-am-init transitions raw old/final.mdl; echo --sample-frequency=8000 >fbank.conf)");
  work_.Run("nnet3-fit --init=old --lexicon=lexicon --feature-config=fbank.conf --cmvn=none --num-epochs=1 test model");
  EXPECT_THAT(work_.Read("model/lexicon.txt"), Mentions("cab t_S A B"));
  EXPECT_THAT(Refusal("nnet3-transcribe --format=ctm model test"), Mentions("not marked"));
}

TEST_F(FitTool, KeepsEverySpeltWordInFineTuning) {
  work_.Run("sed -i '1s/ .*/ b(1)/; 2s/ .*/ ;;;/;' train/text");
  Fit("--exact-text --num-epochs=1 train model");
  work_.Run("nnet3-fit --init=model --num-epochs=0 test tuned");
  EXPECT_THAT(work_.Read("tuned/graph/words.txt"), Mentions("\nb(1) ", "\n;;; "));
}

TEST_F(FitTool, RefusesALanguageThatDoesNotFit) {
  work_.Write("lexicon", "<unk> A\nbad B A D\ncab C A B\ndec D E C\nace A C E\nbe B E\n");
  work_.Write("lm.arpa",
              "\\data\\\nngram 1=4\nngram 2=1\n\\1-grams:\n-99 <s>\n-1 </s>\n-1 <unk>\n-1 ZED\n"
              "\\2-grams:\n-1 <s> <unk>\n\\end\\\n");
  EXPECT_THAT(Refusal(kFitTones + "--lexicon=lexicon --lm=lm.arpa test model"), Mentions("lm.arpa", "'zed'"));
  work_.Run("sed 's/ / 0.5 /' lexicon >weighted");
  EXPECT_THAT(Fit("--lexicon=weighted --num-epochs=1 test model"), Mentions("6 words of 5 phones"));
}

TEST_F(FitTool, KeepsPronunciationProbabilitiesInFineTuning) {
  work_.Write("lexiconp.txt", "bad 1 B A D\nbad 0.125 B E D\ncab 1 C A B\ndec 1 D E C\nace 1 A C E\nbe 1 B E\n");
  Fit("--lexicon=lexiconp.txt --num-epochs=1 test model");
  work_.Run(R"(cut -d' ' -f1,3- lexiconp.txt >plain; regraph="nnet3-fit --init=model --num-epochs=0"
               $regraph test kept; $regraph --lexicon=lexiconp.txt test given; cp -r given flat
               $regraph --lexicon=plain --overwrite test flat)");
  EXPECT_EQ(work_.Read("kept/lexiconp.txt"), work_.Read("lexiconp.txt"));
  EXPECT_TRUE(work_.Read("kept/graph/HCLG.fst") == work_.Read("given/graph/HCLG.fst"));
  EXPECT_FALSE(work_.Read("kept/graph/HCLG.fst") == work_.Read("flat/graph/HCLG.fst"));
  EXPECT_FALSE(work_.Exists("kept/lexicon.txt"));
  EXPECT_FALSE(work_.Exists("flat/lexiconp.txt"));
}

TEST_F(FitTool, ReadsAnEditedFolderAndRefusesATruncatedOne) {
  Fit("--num-epochs=1 --cmvn=utterance test model");
  const std::string clean = Transcribe("model test");
  work_.Run(R"(sed -i 's/=/ = /; s/$/  # A note\r/' model/model.conf)");
  EXPECT_EQ(Transcribe("model test"), clean);
  for (const std::string file : {"model.conf", "features.conf", "phones.txt", "graph/words.txt"}) {
    work_.Run(fmt::format("rm -rf cut; cp -r model cut; head -n 2 model/{0} >cut/{0}", file));
    EXPECT_THAT(Refusal("nnet3-transcribe cut test"), Mentions("cut/" + file));
  }
  work_.Write("cut/model.conf", "--format-version=\"1\"\n");
  EXPECT_THAT(Refusal("nnet3-transcribe cut test"), Mentions("cut/model.conf:1", "whole number"));
}

}  // namespace
}  // namespace doppio::testing
