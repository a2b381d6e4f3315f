// The search, lattices and scoring against Kaldi's.

#include "nnet3/model/acoustic-model.h"
#include "oracle/chain-fixture.h"
#include "oracle/lattices.h"
#include "support/data.h"

namespace doppio::testing {
namespace {

class DecodingOracle : public ChainFixture {
 protected:
  // O and OH are exact ties in the fixtures.
  std::string Transcripts(const std::string& ids) const {
    return work_.Run("ids-to-text an4/words.txt ark:" + ids + " ark,t:- | sed 's/ OH\\b/ O/g'").out;
  }
};

TEST_F(DecodingOracle, LatticesHoldKaldisWordSequencesAndCosts) {
  for (const std::string flags : {"", "--minimize", "--determinize-lattice=false", "--word-determinize=false",
                                  "--word-determinize=false --phone-determinize=false"}) {
    SCOPED_TRACE(flags);
    work_.Run("latgen-faster-mapped --acoustic-scale=1 --beam=15 --lattice-beam=8 --max-active=7000 " + flags +
              " an4/final.mdl an4/HCLG.fst ark:an4/output10.ark ark:ours.lat ark:words ark,t:ali");
    EXPECT_EQ(Transcripts("words"), Transcripts("an4/best10.int"));
    EXPECT_EQ(work_.Read("ali"), work_.Read("an4/ali10.txt"));
    work_.RunKaldi(flags.empty() || flags == "--minimize"
                       ? "lattice-copy ark:ours.lat ark:read.lat"
                       : "lattice-determinize-pruned --beam=8 ark:ours.lat ark:read.lat");
    ExpectSameLattices(work_.Path("read.lat"), work_.Path("an4/lat10.ark"), 7.9F, 0.01F);
  }
}

TEST_F(DecodingOracle, NarrowSearchesAndOtherScalesAgree) {
  for (const std::string flags :
       {"--acoustic-scale=0.5 --beam=12", "--acoustic-scale=1 --max-active=40 --min-active=5"}) {
    SCOPED_TRACE(flags);
    RunBoth("latgen-faster-mapped --lattice-beam=4 --allow-partial " + flags +
            " an4/final.mdl an4/HCLG.fst ark:an4/output10.ark ark:$who.lat ark:$who.words");
    EXPECT_EQ(Transcripts("ours.words"), Transcripts("kaldi.words"));
    ExpectSameLattices(work_.Path("ours.lat"), work_.Path("kaldi.lat"), 1, 0.01F);
  }
}

TEST_F(DecodingOracle, KaldisModelsAndGraphsGiveKaldisBestPaths) {
  for (const std::string tool : {"nnet3-latgen-faster", "nnet3-latgen-faster-parallel --num-threads=3",
                                 "nnet3-latgen-faster-batch --num-threads=2", "nnet3-latgen-faster-looped"}) {
    for (const std::string folder : {"an4/e2e", "an4"}) {
      work_.Run(
          fmt::format("{0} --frame-subsampling-factor=3 --frames-per-chunk=140 --acoustic-scale=1.0 --beam=15 "
                      "--lattice-beam=8 --max-active=7000 --min-active=200 --allow-partial=true {1}/final.mdl "
                      "{1}/HCLG.fst ark:an4/feats10.cmvn.ark ark:ours.lat ark:words",
                      tool, folder));
      EXPECT_EQ(Transcripts("words"), Transcripts(folder + "/best10.int"));
      work_.RunKaldi("lattice-best-path ark:ours.lat ark:words ark,t:ali");
      EXPECT_EQ(Transcripts("words"), Transcripts(folder + "/best10.int"));
    }
    EXPECT_EQ(work_.Read("ali"), work_.Read("an4/ali10.txt"));
    ExpectSameLattices(work_.Path("ours.lat"), work_.Path("an4/lat10.ark"), 7.9F, 0.01F);
  }
}

TEST_F(DecodingOracle, AlignmentsAreKaldisFromEitherSidesGraphs) {
  RunBoth("compile-train-graphs an4/tree an4/final.mdl an4/L.fst ark:an4/best10.int ark:$who.fsts");
  for (const std::string flags : {"--acoustic-scale=1", "--self-loop-scale=0.1 --beam=10 --retry-beam=40 --careful"}) {
    const std::string align = "nnet3-align-compiled --use-gpu=no --frame-subsampling-factor=3 " + flags;
    work_.Run(align +
              " --write-per-frame-acoustic-loglikes=ark:ours.scores an4/final.mdl ark:kaldi.fsts "
              "ark:an4/feats10.cmvn.ark ark,t:ours.ali");
    work_.RunKaldi(align +
                   " --write-per-frame-acoustic-loglikes=ark:kaldi.scores an4/final.mdl ark:ours.fsts "
                   "ark:an4/feats10.cmvn.ark ark,t:kaldi.ali");
    EXPECT_EQ(work_.Read("ours.ali"), work_.Read("kaldi.ali")) << flags;
    auto ours = ReadTable<Vector>("ark:" + work_.Path("ours.scores"));
    EXPECT_EQ(ours.size(), 10);
    for (const auto& [key, expected] : ReadTable<Vector>("ark:" + work_.Path("kaldi.scores"))) {
      EXPECT_LT(RelativeError(ours[key], expected), 1e-4) << key;
    }
  }
}

TEST_F(DecodingOracle, TrainedTransitionsAndPriorsAreKaldisAndDecodeAlike) {
  for (const std::string flags : {"--share-for-pdfs --transition-floor=0.2 --prior-floor=0.001", ""}) {
    RunBoth("nnet3-am-train-transitions " + flags + " an4/final.mdl ark:an4/ali10.txt $who.mdl");
    const nnet3::AcousticModel ours = nnet3::ReadAcousticModel(work_.Path("ours.mdl"));
    const nnet3::AcousticModel kaldi = nnet3::ReadAcousticModel(work_.Path("kaldi.mdl"));
    EXPECT_LT(RelativeError(ours.transitions.log_probs(), kaldi.transitions.log_probs()), 1e-5) << flags;
    EXPECT_LT(RelativeError(ours.priors, kaldi.priors), 1e-5) << flags;
  }
  RunBoth(
      "nnet3-latgen-faster --frame-subsampling-factor=3 --acoustic-scale=0.5 --lattice-beam=3 $who.mdl an4/HCLG.fst "
      "ark:an4/feats10.cmvn.ark ark:$who.lat");
  ExpectSameLattices(work_.Path("ours.lat"), work_.Path("kaldi.lat"), 1, 0.01F);
}

TEST_F(DecodingOracle, LatticeToolsWriteWhatKaldisDo) {
  work_.Run("head -3 an4/utts.list > list");
  for (const std::string tool :
       {"lattice-copy", "lattice-copy --include=list", "lattice-copy --exclude=list",
        "lattice-add-penalty --word-ins-penalty=0.5",
        "lattice-scale --inv-acoustic-scale=8 --lm-scale=2 --acoustic2lm-scale=0.5 --lm2acoustic-scale=0.25"}) {
    RunBoth(tool + " ark:an4/lat10.ark ark,t:$who");
    EXPECT_TRUE(work_.Read("ours") == work_.Read("kaldi")) << tool;
  }
  for (const std::string form : {"ark", "ark,t"}) {
    RunBoth("lattice-copy --write-compact=false ark:an4/lat10.ark " + form + ":$who.plain");
    work_.Run("lattice-copy ark:kaldi.plain ark:ours.lat");
    work_.RunKaldi("lattice-copy ark:ours.plain ark:kaldi.lat");
    ExpectSameLattices(work_.Path("ours.lat"), work_.Path("kaldi.lat"), 8, 0.01F);
  }
  RunBoth("lattice-best-path --acoustic-scale=0.4 --lm-scale=2 ark:an4/lat10.ark ark,t:$who.words ark,t:$who.ali");
  EXPECT_EQ(work_.Read("ours.words"), work_.Read("kaldi.words"));
  EXPECT_EQ(work_.Read("ours.ali"), work_.Read("kaldi.ali"));
}

TEST_F(DecodingOracle, ErrorRatesAreKaldisDownToTheKindsOfError) {
  Random random(1);
  for (const std::string name : {"ref", "hyp"}) {
    std::string text;
    for (int i = 0; i < 500; ++i) {
      if (random.Chance(0.05)) continue;
      text += fmt::format("u{}", i);
      for (int n = random.Integer(0, 8); n > 0; --n) text += fmt::format(" w{}", random.Integer(0, 3));
      text += "\n";
    }
    work_.Write(name, text);
  }
  for (const std::string arguments : {"--mode=all ark:ref ark:hyp", "--mode=present ark:ref ark:hyp",
                                      "--text ark:an4/test_ref.txt ark:an4/test_hyp.txt"}) {
    RunBoth("compute-wer " + arguments + " > $who");
    EXPECT_EQ(work_.Read("ours"), work_.Read("kaldi"));
  }
}

}  // namespace
}  // namespace doppio::testing
