// From a lexicon and transcripts to words, through the real tools and recipe steps, with made-up scores.

#include "support/data.h"
#include "support/expect.h"
#include "support/outcomes.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

class DecoderTools : public ::testing::Test {
 protected:
  void SetUp() override {
    // Two words sound alike, one is the start of another, one has two pronunciations, and one is silent.
    work_.Write("lexicon", "to T UW\ntwo T UW\ntooth T UW TH\na AH\na(2) EY\n<quiet> SIL\n");
    work_.Run("ln -s " + SourcePath("egs/steps") + " " + SourcePath("egs/utils") + " .; mkdir data");
    work_.Write("data/text", "u1 to a tooth\nu2 a two\nu3 two tooth\n");
    work_.Run(
        "utils/prepare_lang.sh --position-dependent-phones false lexicon lang; "
        "steps/chain/make_tree.sh --type mono data lang mono; "
        "estimate-ngram --vocabulary=lang/words.txt ark:data/text - | gzip > lm.gz; "
        "utils/format_lm.sh lang lm.gz lang; utils/mkgraph.sh lang mono graph");
  }

  // Scores that favour each of these phones for two frames. They are numbered SIL AH EY T TH UW, from 0.
  void WriteScores(const std::vector<int32_t>& phones) const {
    Matrix scores(2 * static_cast<int32_t>(phones.size()), 12, -20);
    for (int32_t t = 0; t < scores.rows(); ++t) scores(t, 2 * phones[t / 2] + t % 2) = 0;
    WriteTable<Matrix>("ark:" + work_.Path("scores"), {{"u1", scores}});
  }

  Workspace work_;
};

TEST_F(DecoderTools, DecodeAndScoreATranscript) {
  WriteScores({0, 3, 5, 2, 0, 3, 5, 4});
  work_.Run(
      "mkdir decode; latgen-faster-mapped --acoustic-scale=1 mono/0.trans_mdl graph/HCLG.fst ark:scores "
      "ark:decode/lat.1.ark ark:/dev/null ark:ali; steps/score.sh graph data decode");
  EXPECT_EQ(work_.Read("decode/hyp.txt"), "u1 to a tooth \n");
  EXPECT_THAT(work_.Read("decode/wer"), Mentions("%WER 57.14 [ 4 / 7, 0 ins, 4 del, 0 sub ] [PARTIAL]"));
  EXPECT_EQ(work_.Run("ali-to-phones mono/0.trans_mdl ark:ali ark:- | ids-to-text lang/phones.txt ark:- ark,t:-").out,
            "u1 SIL T UW EY SIL T UW TH \n");
  ExpectRefusal(work_, "compute-wer ark:data/text ark:decode/hyp.txt", {"hyp.txt", "'u2'"});
}

TEST_F(DecoderTools, AlignmentDropsAndCountsWhatIsTooShort) {
  // The network passes its input on, so scores serve as features.
  work_.Write("config", "input-node name=input dim=12\noutput-node name=output input=input\n");
  WriteScores({1, 3, 5});
  work_.Run(
      "nnet3-init config - | nnet3-am-init mono/0.trans_mdl - final.mdl; "
      "copy-feats ark:scores ark,t:- | sed s/u1/u2/ > features; "
      "echo 'u1 [ 0 0 0 0 0 0 0 0 0 0 0 0 ]' >> features");
  const CommandResult result = work_.Run(
      "nnet3-align-compiled final.mdl scp:mono/fsts.scp ark:features ark:- | "
      "ali-to-phones --write-lengths final.mdl ark:- ark,t:-");
  EXPECT_EQ(result.out, "u2 2 2 ; 4 2 ; 6 2 \n");
  EXPECT_THAT(result.err, Mentions("'u1'", "too short for its transcript", "6 are needed", "Done 1, errors on 1"));
}

TEST_F(DecoderTools, ThreadsChangeNoByte) {
  std::map<std::string, Matrix> scores;
  for (int i = 0; i < 50; ++i) scores[fmt::format("u{}", i)] = GaussianMatrix(5 + i % 7, 12, i);
  WriteTable("ark:" + work_.Path("scores"), scores);
  work_.Run(
      "for n in 1 3; do latgen-faster-mapped --num-threads=$n --lattice-beam=4 mono/0.trans_mdl graph/HCLG.fst "
      "ark:scores ark:lat$n; done");
  EXPECT_TRUE(work_.Read("lat1") == work_.Read("lat3"));
}

TEST_F(DecoderTools, AGraphFromAnotherModelIsRefused) {
  WriteScores({0});
  work_.Run("make-flat-start-tree lang tree biphone.mdl");
  ExpectRefusal(work_, "latgen-faster-mapped biphone.mdl graph/HCLG.fst ark:scores ark:lat",
                {"graph/HCLG.fst", "another model"});
  ExpectRefusal(work_, "compile-train-graphs tree mono/0.trans_mdl lang/L.fst ark:mono/text.ark ark:lat",
                {"84 pdfs", "12"});
}

TEST_F(DecoderTools, MissingWordsAreNamedAndCounted) {
  work_.Write("data/text", "u1 to a\nu2 a zebra\n");
  const CommandResult tree = work_.Run("steps/chain/make_tree.sh data lang other");
  EXPECT_THAT(tree.err, Mentions("'u2'", "'zebra' is not in the lexicon"));
  EXPECT_THAT(tree.out, Mentions("1 of 2 utterances"));
  EXPECT_EQ(work_.Run("text-to-ids --oov=a lang/words.txt ark:data/text ark,t:-").out, "u1 3 2 \nu2 2 2 \n");

  work_.Write("ids", "u1 3\nu2 7\n");
  EXPECT_THAT(work_
                  .Run("compile-train-graphs --word-symbol-table=lang/words.txt mono/tree mono/0.trans_mdl lang/L.fst "
                       "ark:ids ark:graphs")
                  .err,
              Mentions("'u2'", "'<s>' is not in the lexicon", "skipped 1"));
}

TEST_F(DecoderTools, AGraphNeedsDisambiguationSymbols) {
  const std::string rest = " lang/G.fst mono/tree mono/0.trans_mdl HCLG.fst";
  ExpectRefusal(work_, "make-decoding-graph lang/L_disambig.fst" + rest, {"disambiguation symbol"});
  work_.Run(
      "estimate-ngram --order=1 ark:data/text - | "
      "arpa2fst --disambig-symbol=#0 --read-symbol-table=lang/words.txt - lang/G.fst");
  ExpectRefusal(work_, "make-decoding-graph lang/L.fst" + rest, {"sound alike"});
}

TEST_F(DecoderTools, LexiconsAreReadHoweverTheyWereSaved) {
  work_.Write("other",
              "\xEF\xBB\xBF;;; notes\r\ntwo\tT UW\r\n\r\nto  T UW # a remark\r\nto T UW\r\ntooth T UW TH\r\n"
              "a AH\r\na EY\r\n<quiet> SIL");
  work_.Run("prepare-lang --position-dependent-phones=false other 'new lang'");
  for (const std::string file : {"/L_disambig.fst", "/words.txt", "/phones.txt"}) {
    EXPECT_TRUE(work_.Read("new lang" + file) == work_.Read("lang" + file)) << file;
  }
  const auto expect_refusal = [&](const std::string& line, const std::string& cause) {
    work_.Write("bad", "a AH\n" + line);
    ExpectRefusal(work_, "prepare-lang bad out", {"bad:2", cause});
  };
  expect_refusal("b", "'b' has no phones");
  expect_refusal("b 0.5 0.5 B", "is a number, not a phone");
  expect_refusal("b 0,5 B", "expected a probability");
  expect_refusal("<s> SIL", "reserved");

  for (const char* csv : {"to,T UW\ntooth,T UW TH\n", "to;T UW\n", "\"to\"\t\"T UW\"\n\"a\"\t\"AH\"\n"}) {
    work_.Write("bad", csv);
    ExpectRefusal(work_, "prepare-lang bad out", {"bad", "CSV"});
  }
  work_.Write("marks", ",comma K AA M AH\n\"quote \"k w @U t\n1,000 TH AW\n");
  EXPECT_THAT(work_.Run("prepare-lang marks out").err, Mentions("3 words"));
}

TEST_F(DecoderTools, ScriptsReadListsHoweverTheyWereSaved) {
  work_.Write("data/utt2spk", "\xEF\xBB\xBFu1 a\ru2 a\r\ru3 b");
  work_.Run("utils/make_spk2utt.sh data");
  EXPECT_EQ(work_.Read("data/spk2utt"), "a u1 u2\nb u3\n");

  work_.Run(R"(sed -i 's/ /\t/; s/$/\r/' mono/phones.txt; utils/mkgraph.sh lang mono again)");
  EXPECT_TRUE(work_.Read("again/HCLG.fst") == work_.Read("graph/HCLG.fst"));

  // The network passes its input on, so scores serve as features.
  work_.Write("config", "input-node name=input dim=12\noutput-node name=output input=input\n");
  WriteScores({0, 3, 5, 4});
  work_.Write("data/text", "u1 TOOTH\r\n");
  work_.Write("mono/cmvn_opts", "\xEF\xBB\xBF--norm-means=false\r\n");
  work_.Run(R"sh(nnet3-init config raw; nnet3-am-init mono/0.trans_mdl raw mono/final.mdl
                 copy-feats ark:scores ark,scp:feats.ark,feats.scp; printf %s "$(<feats.scp)" >data/feats.scp
                 steps/compute_cmvn_stats.sh data
                 steps/decode.sh --acwt 1 graph data mono/decode
                 steps/score.sh --filter "sed 's/TOOTH$/tooth/'" graph data mono/decode)sh");
  EXPECT_THAT(work_.Read("mono/decode/wer"), Mentions("%WER 0.00 [ 0 / 1"));
}

}  // namespace
}  // namespace doppio::testing
