#include "untidy/fixture.h"

namespace doppio::testing {
namespace {

using ::testing::Not;

class LongRun : public Untidy {
 protected:
  // It is held after its first checkpoint, while the commands run. They may kill it as $run.
  CommandResult Disturb(const std::string& options, const std::string& commands) const {
    return work_.Try(
        fmt::format("{}{} train model & run=$!; until [[ -e model/checkpoint ]]; do sleep 0.005; kill -0 $run; done; "
                    "kill -STOP $run; {}; kill -CONT $run || true; wait $run",
                    kLong, options, commands));
  }

  void Interrupt(const std::string& options) const {
    Disturb(options, "kill -9 $run");
    ASSERT_TRUE(work_.Exists("model/checkpoint"));
  }

  const std::string kLong = kFitTones + "--num-epochs=40 ";
};

TEST_F(LongRun, GoesOnWithoutALostOrSwappedRecording) {
  const CommandResult result =
      Disturb("", "rm train/train03.wav; sox train/train04.wav t.wav reverse; mv t.wav train/train04.wav");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, Mentions("without 'train03'", "without 'train04': its audio has changed", "2 utterances"));
  EXPECT_THAT(work_.Read("model/dropped.txt"), Mentions("train03", "train04"));
  EXPECT_EQ(Words("nnet3-transcribe model train/train05.wav"), Words("grep train05 train/text"));
}

TEST_F(LongRun, StopsWhenMuchIsLostAndResumesToTheSameBitsWhenItIsBack) {
  work_.Run(kLong + "train unbroken");
  EXPECT_THAT(Disturb("", "mkdir away; mv train/train*.wav away").Errors(),
              ::testing::ElementsAre(Mentions("same command resumes")));
  EXPECT_THAT(Refusal(kLong + "train model"), Mentions("cannot open"));
  EXPECT_THAT(work_.Run("mv away/* train; " + kLong + "train model").err, Mentions("Resuming"));
  EXPECT_TRUE(work_.Read("model/final.mdl") == work_.Read("unbroken/final.mdl"));
}

TEST_F(LongRun, ResumesAfterRecordingsHaveGoneOrComeBack) {
  work_.Run("mv train/train09.wav late.wav");
  Interrupt("--overwrite");
  work_.Run("mv late.wav train/train09.wav; rm train/train0[12].wav; sed -i /train02/d train/{wav.scp,text,utt2spk}");
  EXPECT_THAT(work_.Run(kLong + "--overwrite train model").err,
              Mentions("Resuming", "'train01'", "'train02': it is no longer listed"));
}

TEST_F(LongRun, TakesDitherForTheSameAudio) {
  work_.Run("sed -i -E '1,6s/ (.*)/ sox \\1 -r 16000 -t wav - |/' train/wav.scp");
  const std::string options = "--run-commands --num-epochs=12";
  Interrupt(options);
  const std::string log = work_.Run(kLong + options + " train model").err;
  EXPECT_THAT(log, Mentions("Resuming"));
  EXPECT_THAT(log, Not(Mentions("Warning")));
  EXPECT_THAT(work_.Run(kLong + options + " train model").err, Mentions("already trained"));
  work_.Run("sox train/train04.wav t.wav reverse; mv t.wav train/train04.wav");
  EXPECT_THAT(Refusal(kLong + options + " train model"), Mentions("a finished run", "'train04'"));
}

TEST_F(LongRun, KeepsTheCheckpointThatOverwriteDisplaces) {
  Interrupt("");
  EXPECT_THAT(Fit("--overwrite --num-epochs=1 train model"),
              Mentions("afresh", "--num-epochs was '40'", "model/earlier-run-1"));
  EXPECT_THAT(work_.Run(kLong + "train model/earlier-run-1").err, Mentions("Resuming"));
}

TEST_F(LongRun, SurvivesBadNoiseAndRefusesSilentNoise) {
  work_.Write("empty.wav", WavBytes(Vector(1), 8000).substr(0, 40) + std::string(4, '\0'));
  work_.Write("silent.wav", WavBytes(Vector(8000), 8000));
  work_.Run(
      "cp train/train00.wav n.wav; (head -n 9 train/wav.scp; echo e empty.wav; echo n n.wav) >noise.scp; echo s "
      "silent.wav >silent.scp");
  Interrupt("--noise=scp:noise.scp");
  EXPECT_THAT(work_.Run("rm n.wav; " + kLong + "--noise=scp:noise.scp train model").err,
              Mentions("Resuming", "without a noise", "empty.wav", "n.wav"));
  EXPECT_THAT(Refusal(kLong + "--noise=scp:silent.scp train other"), Mentions("silent.scp", "is silent"));
}

TEST_F(LongRun, ReplacesNoFileOfTheUsers) {
  for (const char* name :
       {"settings.txt", "checkpoint.txt", "dropped.txt", "fit.log", "network.xconfig", "INCOMPLETE"}) {
    work_.Run(fmt::format("rm -rf model; mkdir model; echo a=b >model/{}", name));
    EXPECT_THAT(Refusal(kFitTones + "--num-epochs=1 train model"), Mentions(name));
    EXPECT_EQ(work_.Read(std::string("model/") + name), "a=b\n");
  }
  work_.Run("rm -r model; mkdir model; echo mine >model/tree");
  Fit("--overwrite --num-epochs=1 train model");
  EXPECT_EQ(work_.Read("model/.backup/1/tree"), "mine\n");
  work_.Run("rm -r model; mkdir model; cp tiny.xconfig model/network.xconfig");
  Fit("--num-epochs=1 --network=model/network.xconfig train model");
  EXPECT_EQ(work_.Read("model/network.xconfig"), work_.Read("tiny.xconfig"));
}

TEST_F(LongRun, IsNotDoneWithoutAModel) {
  for (const std::string damage : {"", "rm model/final.mdl;", "find model -type f -exec truncate -s 0 {} +;"}) {
    EXPECT_THAT(work_.Run(damage + kFitTones + "--num-epochs=1 train model").err, Mentions("epoch"));
    work_.Run("nnet3-transcribe model train/train00.wav");
  }
}

TEST_F(Untidy, CommandsInDataRunOnlyWhenAllowed) {
  Train();
  work_.Run("cp -r train d; sed -i -E '1s/ (.*)/ touch ran; cat \\1 |/' d/wav.scp");
  for (const std::string& tool : {std::string("nnet3-transcribe {} model d"), std::string("nnet3-align {} model d"),
                                  kFitTones + "--overwrite --num-epochs=1 {} d other"}) {
    const auto command = [&](std::string_view flag) { return fmt::format(fmt::runtime(tool), flag); };
    EXPECT_THAT(Refusal(command("")), Mentions("d/wav.scp:1", "--run-commands"));
    EXPECT_THAT(Refusal("DOPPIO_SCRIPT_COMMANDS=no " + command("--run-commands")), Mentions("forbids"));
    EXPECT_FALSE(work_.Exists("ran"));
    work_.Run(command("--run-commands") + "; rm ran; DOPPIO_SCRIPT_COMMANDS=yes " + command("") + "; rm ran");
  }
  work_.Run("fix-data-dir d; validate-data-dir --no-feats --no-spk-sort --run-commands d");
  work_.Write("config", "component name=a type=FixedScaleComponent scales=\"touch ran; echo '[ 1 ]' |\"\n");
  EXPECT_THAT(Refusal("DOPPIO_SCRIPT_COMMANDS=no nnet3-init config a.raw"), Mentions("forbids"));
  EXPECT_FALSE(work_.Exists("ran"));
}

TEST_F(Untidy, KaldisDecoderTakesAChainModelsSettingsFromItsFolder) {
  Train();
  work_.Run("compute-fbank-feats --dither=0 --config=model/features.conf scp:train/wav.scp ark:feats");
  const auto decode = [&](const std::string& flags) {
    return work_.Run("nnet3-latgen-faster " + flags + " model/final.mdl model/graph/HCLG.fst ark:feats ark:-").out;
  };
  EXPECT_TRUE(decode("") == decode("--acoustic-scale=1 --frame-subsampling-factor=3"));
}

TEST_F(Untidy, AGraphOrWordsOfAnotherModelAreRefused) {
  work_.Run("cp -r train other; sed -i 's/ bad/ zad/g; s/ cab/ caz/g; s/ be/ ze/g' other/text");
  Fit("--num-epochs=1 --num-pdfs=12 train mono");
  Fit("--num-epochs=1 --num-pdfs=12 other phones");
  Fit("--num-epochs=1 train model");
  work_.Run("cp -r mono a; cp phones/graph/* a/graph; cp -r model b; fstconvert mono/graph/HCLG.fst b/graph/HCLG.fst");
  work_.Run("cp -r mono c; cp phones/graph/words.txt c/graph; cp -r mono d; sed -i 's/cab/CAB/' d/graph/words.txt");
  EXPECT_THAT(Refusal("nnet3-transcribe a train"), Mentions("a/graph/HCLG.fst", "other phones"));
  EXPECT_THAT(Refusal("nnet3-transcribe b train"), Mentions("b/graph/HCLG.fst", "another model"));
  EXPECT_THAT(Refusal("nnet3-transcribe c train"), Mentions("c/graph/words.txt", "another graph"));
  work_.Run("nnet3-transcribe d train");
}

}  // namespace
}  // namespace doppio::testing
