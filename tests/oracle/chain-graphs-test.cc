// The graphs and examples of LF-MMI against Kaldi's. Graphs are compared by the scores that they give.

#include "chain/den-fst.h"
#include "chain/make-supervision.h"
#include "chain/normalizer.h"
#include "chain/numerator.h"
#include "oracle/chain-fixture.h"
#include "support/data.h"
#include "train/chain/chain-example.h"
#include "wfst/fst-io.h"
#include "wfst/structure.h"

namespace doppio::testing {
namespace {

// ln Z of the graph on outputs that depend only on the frame and the pdf.
double Score(const chain::SequenceSupervision& sequence, bool end_to_end) {
  chain::Numerator numerator;
  std::vector<int32_t> pdfs;
  numerator.ListPdfs(sequence.graph, pdfs);
  Vector values;
  for (int32_t t = 0; t < sequence.num_frames; ++t) {
    for (const int32_t pdf : pdfs) values.push_back(RandomStream(t).Gaussian(pdf));
  }
  return numerator.Compute(sequence, end_to_end, pdfs, values);
}

double Score(const chain::Supervision& supervision) {
  double total = 0;
  for (const chain::SequenceSupervision& sequence : supervision.sequences)
    total += Score(sequence, supervision.end_to_end);
  return total;
}

// Sentences with some structure: a phone's successors depend on the two before it.
std::string RandomSentences() {
  Random random(7);
  std::string text;
  for (int i = 0; i < 1500; ++i) {
    text += fmt::format("u{}", i);
    for (int32_t left = random.Integer(2, 15), older = 0, last = 0; left > 0; --left) {
      older = std::exchange(last, 1 + (older % 2 + 3 * last + random.Integer(0, random.Integer(0, 5))) % 20);
      text += fmt::format(" {}", last);
    }
    text += "\n";
  }
  return text;
}

TEST(ChainPhoneLm, MatchesKaldiAtSeveralSizes) {
  const Workspace work;
  work.Write("phones.txt", RandomSentences());
  for (const char* flags : {"--num-extra-lm-states=5000", "--num-extra-lm-states=200", "--num-extra-lm-states=0",
                            "--ngram-order=3 --no-prune-ngram-order=2 --num-extra-lm-states=30"}) {
    work.RunKaldi(fmt::format("chain-est-phone-lm {} ark:phones.txt kaldi.fst", flags));
    work.Run(fmt::format("chain-est-phone-lm {} ark:phones.txt ours.fst", flags));
    const Fst kaldi = wfst::ReadFst(work.Path("kaldi.fst"));
    const Fst ours = wfst::ReadFst(work.Path("ours.fst"));
    EXPECT_EQ(ours.NumStates(), kaldi.NumStates()) << flags;
    EXPECT_EQ(ours.NumArcs(), kaldi.NumArcs()) << flags;
    EXPECT_NEAR(Score({ours, 12}, true), Score({kaldi, 12}, true), 1e-4) << flags;
  }
}

class ChainGraphs : public ChainFixture {
 protected:
  // Kaldi places chunks at random, so each of its chunks is compared with the same frames of our supervision.
  void ExpectSameChunks(const std::string& features, int32_t factor, bool unconstrained, float scale = 1) {
    work_.RunKaldi(
        fmt::format("nnet3-chain-get-egs --num-frames={} --frame-subsampling-factor={} --normalization-fst-scale={} {} "
                    "an4/normalization.fst ark:an4/{} ark:kaldi.sup ark:kaldi.cegs",
                    12 * factor, factor, scale, unconstrained ? "--transition-model=an4/0.trans_mdl" : "", features));
    const auto utterances = ReadTable<chain::Supervision>("ark:" + work_.Path("ours.sup"));
    const hmm::TransitionModel model = hmm::ReadTransitionModel(work_.Path("an4/0.trans_mdl"));
    const chain::Normalizer normalizer = chain::ReadNormalizer(work_.Path("an4/normalization.fst"), scale);
    int compared = 0;
    for (const auto& [key, example] : ReadTable<train::ChainExample>("ark:" + work_.Path("kaldi.cegs"))) {
      const size_t dash = key.rfind('-');
      const int32_t begin = std::stoi(key.substr(dash + 1)) / factor;
      chain::Supervision ours = chain::CutSupervision(utterances.at(key.substr(0, dash)), begin, begin + 12);
      if (unconstrained) ours = chain::MakeUnconstrained(ours, model, Random(0));
      if (chain::WhyUnusable([&] { normalizer.Apply(ours); })) continue;  // Kaldi keeps these, without weights.
      EXPECT_NEAR(Score(ours), Score(example.outputs[0].supervision), 2e-3) << key;
      ++compared;
    }
    EXPECT_GT(compared, 50);
  }

  void SuperviseFromAlignments(std::string_view flags) {
    work_.RunKaldi(
        "ali-to-phones --write-lengths an4/final.mdl ark:an4/ali10.txt ark,t:- |"
        "awk '{ for (i = 3; i <= NF; i += 3) $i *= 3; print }' > phones.txt");
    RunBoth(fmt::format(
        "chain-get-supervision --frame-subsampling-factor=3 {} an4/tree an4/0.trans_mdl ark:phones.txt ark:$who.sup",
        flags));
  }
};

TEST_F(ChainGraphs, DenominatorIsEquivalentToKaldisAndNoLarger) {
  for (const std::string folder : {"an4/", "an4/e2e/"}) {
    work_.Run(fmt::format("chain-make-den-fst {0}tree {0}0.trans_mdl {0}phone_lm.fst den.fst norm.fst", folder));
    const Fst kaldi = wfst::ReadFst(work_.Path(folder + "den.fst"));
    const Fst ours = wfst::ReadFst(work_.Path("den.fst"));
    EXPECT_LE(ours.NumArcs(), kaldi.NumArcs() * 1.02);
    EXPECT_NEAR(Score({ours, 30}, true), Score({kaldi, 30}, true), 0.05);  // Both round costs to about 0.01.
    EXPECT_NEAR(Score({chain::MakeNormalizationFst(kaldi), 30}, true),
                Score({wfst::ReadFst(work_.Path(folder + "normalization.fst")), 30}, true), 1e-4);
  }
}

TEST_F(ChainGraphs, ConstrainedChunksMatch) {
  SuperviseFromAlignments("--left-tolerance=4 --right-tolerance=7");
  ExpectSameChunks("feats10.ark", 3, false);
}

TEST_F(ChainGraphs, EachSideNormalizesTheOthersChunks) {
  SuperviseFromAlignments("");
  RunBoth(
      "nnet3-chain-get-egs --num-frames=60 --frame-subsampling-factor=3 ark:an4/feats10.ark ark:$who.sup ark:$who.raw");
  for (const char* raw : {"kaldi.raw", "ours.raw"}) {
    RunBoth(fmt::format("nnet3-chain-normalize-egs an4/normalization.fst ark:{} ark:$who.cegs", raw));
    const auto kaldi = ReadTable<train::ChainExample>("ark:" + work_.Path("kaldi.cegs"));
    const auto ours = ReadTable<train::ChainExample>("ark:" + work_.Path("ours.cegs"));
    EXPECT_EQ(ours.size(), kaldi.size());
    EXPECT_GT(ours.size(), 30);
    for (const auto& [key, example] : ours) {
      EXPECT_NEAR(Score(example.outputs[0].supervision), Score(kaldi.at(key).outputs[0].supervision), 2e-3) << key;
    }
  }
}

TEST_F(ChainGraphs, UnconstrainedChunksMatch) {
  SuperviseFromAlignments("--convert-to-pdfs=false");
  ExpectSameChunks("feats10.ark", 3, true);
}

TEST_F(ChainGraphs, ChunksFromLatticesMatch) {
  work_.RunKaldi("lattice-align-phones --replace-output-symbols=true an4/final.mdl ark:an4/lat10.ark ark:phones.lats");
  for (const float lm_scale : {0.0F, 0.5F}) {
    RunBoth(
        fmt::format("chain-get-supervision --lattice-input=true --left-tolerance=1 --right-tolerance=2 "
                    "--lm-scale={} an4/tree an4/0.trans_mdl ark:phones.lats ark:$who.sup",
                    lm_scale));
    ExpectSameChunks("output10.ark", 1, false, 1 - lm_scale);
  }
}

TEST_F(ChainGraphs, FlatStartExamplesMatch) {
  work_.RunKaldi(
      "compile-train-graphs --transition-scale=0 --self-loop-scale=0 --read-disambig-syms=an4/disambig.int "
      "an4/e2e/tree an4/e2e/0.trans_mdl an4/L_disambig.fst ark:an4/best10.int ark:graphs.fsts;"
      "feat-to-len ark:an4/feats10.ark ark,t:- | awk '{ print $2 - $2 % 3 }' | sort -nu | paste -sd, > lengths");
  RunBoth(
      "nnet3-chain-e2e-get-egs --frame-subsampling-factor=3 --num-frames=$(cat lengths) --left-context=5 "
      "--right-context=7 --compress=false an4/e2e/normalization.fst ark:an4/feats10.cmvn.ark ark:graphs.fsts "
      "an4/e2e/0.trans_mdl ark:$who.cegs");
  const auto kaldi = ReadTable<train::ChainExample>("ark:" + work_.Path("kaldi.cegs"));
  const auto ours = ReadTable<train::ChainExample>("ark:" + work_.Path("ours.cegs"));
  EXPECT_GE(ours.size(), 8);
  for (const auto& [key, example] : ours) {
    const train::ChainExample& expected = kaldi.at(key);
    EXPECT_TRUE(example.inputs == expected.inputs) << key;
    EXPECT_EQ(example.outputs[0].deriv_weights, expected.outputs[0].deriv_weights) << key;
    EXPECT_NEAR(Score(example.outputs[0].supervision), Score(expected.outputs[0].supervision), 1e-3) << key;
  }
}

TEST_F(ChainGraphs, ShiftedAndMergedExamplesMatchAndKaldiReadsThem) {
  for (const char* examples : {"an4/cegs.ark", "an4/e2e/cegs.ark"}) {
    RunBoth(
        fmt::format("nnet3-chain-copy-egs --frame-shift=2 --left-context=9 ark:{} ark:- |"
                    "nnet3-chain-merge-egs --minibatch-size=4 ark:- ark:$who.cegs",
                    examples));
    work_.RunKaldi("nnet3-chain-copy-egs ark:ours.cegs ark:copied.cegs");
    work_.Run("nnet3-chain-copy-egs ark:ours.cegs ark,t:text.cegs");
    work_.RunKaldi("nnet3-chain-copy-egs ark:text.cegs ark,t:text2.cegs");
    const auto kaldi = ReadTable<train::ChainExample>("ark:" + work_.Path("kaldi.cegs"));
    for (const char* file : {"copied.cegs", "text2.cegs"}) {
      const auto ours = ReadTable<train::ChainExample>("ark:" + work_.Path(file));
      ASSERT_EQ(ours.size(), kaldi.size());
      for (const auto& [key, example] : ours) {
        const train::ChainExample& expected = kaldi.at(key);
        EXPECT_EQ(example.inputs[0].indexes, expected.inputs[0].indexes);
        EXPECT_LT(RelativeError(example.inputs[0].features.ToDense(), expected.inputs[0].features.ToDense()), 1e-6);
        EXPECT_EQ(example.outputs[0].Indexes(), expected.outputs[0].Indexes());
        EXPECT_LT(RelativeError(example.outputs[0].deriv_weights, expected.outputs[0].deriv_weights), 1e-6);
        EXPECT_NEAR(Score(example.outputs[0].supervision), Score(expected.outputs[0].supervision), 1e-3) << key;
      }
    }
  }
}

}  // namespace
}  // namespace doppio::testing
