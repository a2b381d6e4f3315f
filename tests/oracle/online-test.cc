// Kaldi's online tools, on a small model with a random extractor.

#include <iostream>

#include "support/data.h"
#include "support/expect.h"
#include "support/graphs.h"
#include "support/published.h"
#include "support/tones.h"
#include "wfst/lattice-io.h"

namespace doppio::testing {
namespace {

class Online : public ::testing::Test {
 protected:
  // Runs a command that writes the table OUT, with both sets of tools.
  void RunBoth(const std::string& command) const {
    work_.Run("OUT=ours; " + command);
    work_.RunKaldi("OUT=theirs; " + command);
  }

  double MatrixError(const std::string& command) const {
    RunBoth(command + " ark:$OUT");
    return WorstError(ReadTable<Matrix>("ark:" + work_.Path("ours")), ReadTable<Matrix>("ark:" + work_.Path("theirs")));
  }

  // With silence weights, some of Kaldi's costs are off by a tenth, and stay so for the rest of the speaker.
  void ExpectSameBestPaths(const std::string& command) const {
    RunBoth(command + " ark:$OUT");
    auto ours = ReadTable<wfst::AnyLattice>("ark:" + work_.Path("ours"));
    const auto theirs = ReadTable<wfst::AnyLattice>("ark:" + work_.Path("theirs"));
    ASSERT_EQ(ours.size(), 12);
    int exact = 0;
    for (const auto& [key, lattice] : theirs) {
      const auto best = [](const wfst::AnyLattice& any) {
        return wfst::BestPath(wfst::ToLattice(std::get<wfst::CompactLattice>(any))).value();
      };
      const wfst::LatticePath expected = best(lattice);
      const wfst::LatticePath found = best(ours[key]);
      EXPECT_EQ(found.words, expected.words) << command;
      EXPECT_EQ(found.alignment.size(), expected.alignment.size()) << command;
      EXPECT_NEAR(found.cost.Total(), expected.cost.Total(), 0.5) << key << ": " << command;
      exact += std::abs(found.cost.Total() - expected.cost.Total()) < 0.01 ? 1 : 0;
    }
    EXPECT_GE(exact, command.find("silence-weight") != std::string::npos ? 4 : 12) << command;
  }

  Workspace work_;
};

TEST_F(Online, CmvnAndIvectorsAgree) {
  std::map<std::string, Matrix> features;
  std::map<std::string, Vector> weights;
  for (const int32_t frames : {1, 57, 333, 700, 1300}) {
    Matrix& matrix = features[fmt::format("u{}", frames)] = GaussianMatrix(frames, 7, frames);
    for (float& value : matrix.values()) value = 2 * value + static_cast<float>(frames % 5);
    Random random(frames);
    for (int32_t t = 0; t < frames; ++t)
      weights[fmt::format("u{}", frames)].push_back(t % 7 == 3 ? 0 : random.Uniform());
  }
  WriteTable("ark:" + work_.Path("feats"), features);
  WriteTable("ark:" + work_.Path("weights"), weights);
  work_.Write("spk2utt", "a u1300 u57 u333\nb u1 u700\n");
  work_.Write("ivector.conf", WriteExtractor(work_, "x", "ark:feats", 20));
  for (const std::string options : {"", "--spk2utt=ark:spk2utt", "--norm-vars --skip-dims=1:4 --spk2utt=ark:spk2utt",
                                    "--cmn-window=50 --speaker-frames=20 --global-frames=7 --spk2utt=ark:spk2utt"}) {
    EXPECT_LT(MatrixError("apply-cmvn-online " + options + " x/global_cmvn.stats ark:feats"), 1e-5) << options;
  }
  double worst = 0;
  for (const std::string options : {"", "--max-count=20", "--max-remembered-frames=400", "--ivector-period=7 --repeat",
                                    "--frame-weights-rspecifier=ark:weights", "--online-cmvn-iextractor",
                                    "--num-gselect=2 --min-post=0.2 --posterior-scale=0.5"}) {
    const double error =
        MatrixError("ivector-extract-online2 --config=ivector.conf " + options + " ark:spk2utt ark:feats");
    EXPECT_LT(error, 1e-4) << options;
    worst = Worse(worst, error);
  }
  std::cout << "I-vectors differ by " << worst << "\n";
}

TEST_F(Online, DecodersAgree) {
  WriteVoskModel(work_);
  const std::string decode =
      "online2-wav-nnet3-latgen-faster --config=vosk/conf/model.conf --acoustic-scale=1 --feature-type=fbank "
      "--fbank-config=vosk/conf/fbank.conf --ivector-extraction-config=ivector.conf ";
  for (const std::string options :
       {"", "--chunk-length=0.05 --frames-per-chunk=20", "--chunk-length=0.7", "--online=false",
        "--ivector-silence-weighting.silence-phones=1:2:3:4:5 --ivector-silence-weighting.silence-weight=0.01",
        "--cmvn-config=vosk/ivector/online_cmvn.conf --global-cmvn-stats=vosk/ivector/global_cmvn.stats",
        "--do-endpointing --endpoint.rule5.min-utterance-length=0.5"}) {
    ExpectSameBestPaths(decode + options +
                        " vosk/am/final.mdl vosk/graph/HCLG.fst ark:spk2utt 'ark:wav-copy scp:test/wav.scp ark:- |'");
  }

  WriteLookAheadModel(work_, "ahead", "const");
  work_.Run("ivector-extract-online2 --config=ivector.conf ark:spk2utt ark:test.ark ark:ivectors");
  ExpectSameBestPaths(R"(export LD_LIBRARY_PATH=$DOPPIO_KALDI_BIN/../lib/fst
    nnet3-latgen-faster-lookahead --acoustic-scale=1 --frame-subsampling-factor=3 --online-ivectors=ark:ivectors --online-ivector-period=10 \
      vosk/am/final.mdl ahead/graph/{HCLr.fst,Gr.fst,disambig_tid.int} ark:test.ark)");
}

TEST_F(Online, ConstArpaHasKaldisBytesAndCosts) {
  work_.Write("lm",
              "\\data\\\nngram 1=6\nngram 2=5\nngram "
              "3=2\n\n\\1-grams:\n-99\t1\t-0.3\n-0.5\t2\n-0.6\t3\t-0.2\n-0.7\t4\t-0.1\n-0.9\t5\n-1.1\t9\t-0.4\n\n"
              "\\2-grams:\n-0.2\t1 3\t-0.4\n-0.3\t3 4\t-0.15\n-0.1\t4 2\n-0.35\t4 3\n-0.45\t9 "
              "5\t-0.2\n\n\\3-grams:\n-0.05\t1 3 4\n-0.02\t3 4 3\n\n\\end\\\n");
  RunBoth("arpa-to-const-arpa --bos-symbol=1 --eos-symbol=2 --unk-symbol=9 lm $OUT.carpa");
  EXPECT_EQ(work_.Read("ours.carpa"), work_.Read("theirs.carpa"));
  std::string lattice = "u\n";
  for (int s = 0; s < 4; ++s) {
    for (const int word : {3, 4, 5, 7}) lattice += fmt::format("{} {} {} {},1,{}\n", s, s + 1, word, 0.1 * word, word);
  }
  work_.Write("lat", lattice + "2 0,0,\n4 0,0,\n\n");
  RunBoth("lattice-lmrescore-const-arpa --lm-scale=0.7 ark:lat theirs.carpa ark:$OUT");
  const auto relation = [&](const std::string& name) {
    Relation costs;
    for (const wfst::LatticePath& path :
         PathsOf(std::get<wfst::CompactLattice>(ReadTable<wfst::AnyLattice>("ark:" + work_.Path(name))["u"]))) {
      AddPath(costs, path.alignment, path.words, path.cost.graph, Semiring::kTropical);
    }
    return costs;
  };
  EXPECT_EQ(relation("ours").size(), 16 + 256);
  ExpectSameRelation(relation("ours"), relation("theirs"));
}

}  // namespace
}  // namespace doppio::testing
