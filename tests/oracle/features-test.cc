#include "audio/wave.h"
#include "feat/cmvn.h"
#include "feat/online-cmvn.h"
#include "io/file.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

class FeaturesOracle : public ::testing::Test {
 protected:
  FeaturesOracle() {
    work_.Write("a.wav", WavBytes(SpeechLikeSamples(9001, 1), 16000));
    work_.Write("b.wav", WavBytes(SpeechLikeSamples(3000, 2), 16000));
    work_.Write("c.wav", WavBytes(SpeechLikeSamples(150, 3), 16000));  // Shorter than a frame
    work_.Write("wav.scp", "a a.wav\nb cat b.wav |\nc c.wav\n");
    work_.Write("utt2spk", "a x\nb x\nc y\n");
  }

  // Runs the command, which writes a table to $out, with both toolsets.
  void ExpectSameTables(const std::string& command) const {
    work_.Run("out=ark:ours; " + command);
    work_.RunKaldi("out=ark:kaldi; " + command);
    const auto ours = ReadTable<DoubleMatrix>("ark:" + work_.Path("ours"));
    const auto kaldi = ReadTable<DoubleMatrix>("ark:" + work_.Path("kaldi"));
    const double error = WorstError(ours, kaldi);
    EXPECT_LT(error, 1e-4) << command;
    worst_ = std::max(worst_, error);
    RecordProperty("worst_error", fmt::format("{:.2g}", worst_));
  }

  Workspace work_;
  mutable double worst_ = 0;
};

TEST_F(FeaturesOracle, MfccAndFbankAgreeAcrossOptions) {
  work_.Write("warps", "x 0.88\ny 1.1\n");
  for (const char* options :
       {"", "--snip-edges=false", "--window-type=hamming --raw-energy=false --use-energy=true",
        "--window-type=hanning --remove-dc-offset=false", "--window-type=sine --preemphasis-coefficient=0",
        "--window-type=blackman --blackman-coeff=0.4", "--window-type=rectangular --frame-length=32 --frame-shift=7.5",
        "--round-to-power-of-two=false", "--round-to-power-of-two=false --frame-length=19.25",
        "--frame-length=12.6 --snip-edges=false", "--htk-compat=true --use-energy=true",
        "--htk-compat=true --use-energy=false", "--use-energy=true --energy-floor=1e8", "--vtln-warp=0.9",
        "--vtln-warp=1.15 --vtln-low=200 --vtln-high=6000 --high-freq=7000", "--num-mel-bins=80 --low-freq=0",
        "--min-duration=0.1 --subtract-mean=true"}) {
    for (const char* type : {"mfcc", "fbank"}) {
      ExpectSameTables(fmt::format("compute-{}-feats --dither=0 {} scp:wav.scp $out", type, options));
    }
  }
  for (const char* tool : {"mfcc-feats --use-energy=false --num-mel-bins=40 --num-ceps=40 --high-freq=-400",
                           "mfcc-feats --cepstral-lifter=0", "mfcc-feats --vtln-map=ark:warps --utt2spk=ark:utt2spk",
                           "fbank-feats --use-power=false", "fbank-feats --use-log-fbank=false"}) {
    ExpectSameTables(fmt::format("compute-{} --dither=0 scp:wav.scp $out", tool));
  }
}

TEST_F(FeaturesOracle, OtherRatesChannelsAndSilence) {
  for (const int rate : {8000, 22050, 44100}) {
    work_.Write("two.wav", WavBytes(Matrix(2, 6000, SpeechLikeSamples(12000, rate)), rate));
    work_.Write("zero.wav", WavBytes(Matrix(2, 3000), rate));
    work_.Write("wav.scp", "two two.wav\nzero zero.wav\n");
    ExpectSameTables(
        fmt::format("compute-mfcc-feats --dither=0 --channel=1 --sample-frequency={} scp:wav.scp $out", rate));
  }
}

TEST_F(FeaturesOracle, DitherHasTheSameLevel) {
  work_.Write("zero.wav", WavBytes(Vector(320000), 16000));
  const std::string command =
      "compute-fbank-feats --dither=3 'scp:echo z zero.wav |' ark:- | compute-cmvn-stats ark:- ";
  work_.Run(command + "ours");
  work_.RunKaldi(command + "kaldi");
  const auto read = [&](const char* name) {
    return ReadTable<DoubleMatrix>("scp:echo z " + work_.Path(name) + "|")["z"];
  };
  EXPECT_LT(RelativeError(read("ours"), read("kaldi")), 0.005);  // The sampling error of 2000 frames
}

TEST_F(FeaturesOracle, HtkAndSphinxFiles) {
  work_.Write("wav.scp", "a a.wav\n");
  for (const char* tool : {"compute-mfcc-feats", "compute-mfcc-feats --use-energy=false", "compute-fbank-feats"}) {
    const std::string command = fmt::format("{} --dither=0 --output-format=htk scp:wav.scp ark:", tool);
    work_.Run(command + "ours.htk");
    work_.RunKaldi(command + "kaldi.htk");
    EXPECT_EQ(work_.Read("ours.htk").substr(0, 14), work_.Read("kaldi.htk").substr(0, 14)) << tool;
    ExpectSameTables("copy-feats --htk-in=true ark:ours.htk $out");
  }
  std::string sphinx("\0\0\0\x1a", 4);
  for (char i = 0; i < 26; ++i) sphinx += {'\x41', i, '\x10', '\x20'};
  work_.Write("a.mfc", sphinx);
  ExpectSameTables("copy-feats --sphinx-in=true 'scp:echo a a.mfc |' $out");
}

TEST_F(FeaturesOracle, Cmvn) {
  work_.Write("spk2utt", "x a b\n");
  WriteTable<Vector>("ark:" + work_.Path("weights"), {{"a", Vector(54, 0.5)}, {"b", Vector(17, 2)}});
  work_.RunKaldi("compute-mfcc-feats --min-duration=0.1 scp:wav.scp ark:feats; compute-cmvn-stats ark:feats global");
  ExpectSameTables("compute-cmvn-stats ark:feats $out");
  ExpectSameTables("compute-cmvn-stats --spk2utt=ark:spk2utt --weights=ark:weights ark:feats $out");
  work_.Run("compute-cmvn-stats --spk2utt=ark:spk2utt ark:feats ark:stats");
  for (const char* options : {"", "--norm-vars=true", "--norm-vars=true --reverse=true",
                              "--skip-dims=0:5 --norm-vars=true", "--norm-means=false"}) {
    ExpectSameTables(fmt::format("apply-cmvn {} --utt2spk=ark:utt2spk ark:stats ark:feats $out", options));
    ExpectSameTables(fmt::format("apply-cmvn {} global ark:feats $out", options));
  }
}

TEST_F(FeaturesOracle, AudioArchivesOpenBothWays) {
  const auto waves =
      ReadTable<audio::Wave>("scp:printf 'a %s\\nb %s\\n' " + work_.Path("a.wav") + " " + work_.Path("b.wav") + "|");
  WriteTable("ark:" + work_.Path("ours.ark"), waves);
  work_.RunKaldi("wav-copy ark:ours.ark ark,scp:kaldi.ark,kaldi.scp");
  EXPECT_TRUE(work_.Read("ours.ark") == work_.Read("kaldi.ark"));
  ExpectSameTables("compute-mfcc-feats --dither=0 ark:kaldi.ark $out");
  ExpectSameTables("compute-mfcc-feats --dither=0 scp:kaldi.scp $out");
}

TEST_F(FeaturesOracle, SegmentsAreCutAndSkippedAlike) {
  work_.Write("stereo.wav", WavBytes(GaussianMatrix(2, 8000, 1), 16000));
  work_.Write("all.scp", work_.Read("wav.scp") + "s stereo.wav\n");
  work_.Write("segments",
              "down a 0.10003 0.30009\nup a 0.10004 0.30010\nrest a 0.3 -1\nover a 0.3 1\nfar a 0.3 1.1\n"
              "least a 0.1 0.2\npipe b 0 0.15\nright s 0.1 0.3 1\nthird s 0.1 0.3 2\nlost x 0 1\n");
  work_.Run("extract-segments scp:all.scp segments ark:ours");
  work_.RunKaldi("extract-segments scp:all.scp segments ark:kaldi");
  EXPECT_EQ(ReadTable<audio::Wave>("ark:" + work_.Path("ours")).size(), 6);
  EXPECT_TRUE(work_.Read("ours") == work_.Read("kaldi"));
}

TEST(OnlineCmvn, IsKaldis) {
  const Workspace work;
  Matrix features = GaussianMatrix(900, 3, 1);
  for (int32_t t = 0; t < features.rows(); ++t) features(t, 0) += static_cast<float>(t) / 100;
  DoubleMatrix global;
  feat::AccumulateCmvnStats(Matrix(50, 3, 7), {}, global);
  WriteObject(work.Path("global"), global, true);
  WriteTable<Matrix>("ark:" + work.Path("in"), {{"a", features}});
  work.RunKaldi("apply-cmvn-online global ark:in ark:out");
  feat::OnlineCmvn({}, global).Apply(features);
  EXPECT_LT(RelativeError(features, ReadTable<Matrix>("ark:" + work.Path("out")).at("a")), 1e-6);
}

}  // namespace
}  // namespace doppio::testing
