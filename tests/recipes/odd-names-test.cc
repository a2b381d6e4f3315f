// No name from a folder or a file is run as code by the recipes' scripts.

#include "base/text.h"
#include "support/expect.h"
#include "support/tones.h"

namespace doppio::testing {
namespace {

using ::testing::HasSubstr;

class OddNames : public ::testing::TestWithParam<std::string> {
 protected:
  OddNames() { work_.Run(fmt::format("ln -s {0}/utils {0}/steps .", ShellQuote(SourcePath("egs")))); }

  CommandResult Run(const std::string& commands) const {
    return work_.Run(fmt::format("odd={}; {}", ShellQuote(GetParam()), commands));
  }

  Workspace work_;
};

TEST_P(OddNames, ReachAJobAsTheyAre) {
  Run(R"sh(cmd=utils/run_local.sh; . utils/commands.sh
           submit JOB=1:2 "$odd/JOB.log" printf '%s\n' "$odd" '' '$((JOB*3))' \| cat \> "$odd/out.JOB")sh");
  EXPECT_EQ(work_.Read(GetParam() + "/out.2"), GetParam() + "\n\n6\n");
  EXPECT_FALSE(work_.Exists("ran"));
}

TEST_P(OddNames, ServeAsFoldersKeysAndWordsOfAWholeRecipe) {
  WriteToneCorpus(work_, "tones", 12, 1);
  const std::string word = "$(>ran)`>ran`;'\"";
  work_.Write("lexicon", word + " x\nbad b a d\ncab c a b\ndec d e c\nace a c e\nbe b e\n");
  work_.Run("awk '{ print $1, $1, 0.05, -1 }' tones/wav.scp >tones/segments");
  for (const char* name : {"segments", "text", "utt2spk"}) {
    std::string lines;
    const std::string old = work_.Read(fmt::format("tones/{}", name));
    for (const std::string_view line : Split(Trim(old), '\n')) lines += fmt::format("{}{}\n", word, line);
    work_.Write(fmt::format("tones/{}", name), lines);
  }
  work_.Write("fbank.conf", "--sample-frequency=8000\n--num-mel-bins=10\n");
  const CommandResult result = Run(R"sh(
      mkdir -p "$odd"/{test,exp}; cp lexicon "$odd"; cp tones/{wav.scp,segments,text,utt2spk} "$odd/test"
      utils/perturb_to_lengths.sh --speeds 1 "$odd/test" "$odd/train"
      for data in "$odd"/{train,test}; do
        steps/make_feats.sh --feat-config fbank.conf "$data"; steps/compute_cmvn_stats.sh "$data"
        validate-data-dir --no-spk-sort "$data"
      done
      utils/prepare_lang.sh --oov "$(awk '{ print $1; exit }' lexicon)" "$odd/lexicon" "$odd/lang"
      estimate-ngram ark:tones/text - | gzip >"$odd/lm.gz"; utils/format_lm.sh "$odd"/{lang,lm.gz,lang}
      steps/chain/make_tree.sh --type mono "$odd"/{train,lang,tree}; steps/chain/make_den.sh "$odd/tree"
      utils/mkgraph.sh "$odd"/{lang,tree,graph}
      steps/chain/make_tdnnf_xconfig.sh --dim 8 --bottleneck-dim 4 --prefinal-dim 4 --strides 3 10 \
        "$(tree-info "$odd/tree/tree" | sed -n 's/^num-pdfs //p')" >"$odd/exp/network.xconfig"
      steps/chain/train_e2e.sh --use-gpu no --num-epochs 0.4 --num-jobs 1 --egs-opts "--num-valid-utts 2" \
        "$odd"/{train,tree,exp}
      steps/decode.sh --beam 6 "$odd"/{graph,test,exp/decode}
      for file in cmvn_opts frame_subsampling_factor; do
        echo '$(>ran);>ran' >"$odd/exp/$file"
        if steps/decode.sh "$odd"/{graph,test,exp/refused}; then exit 1; fi
      done)sh");
  EXPECT_THAT(result.out, HasSubstr("%WER"));
  EXPECT_THAT(work_.Read(GetParam() + "/exp/decode/hyp.txt"), HasSubstr(word + "tones11"));
  EXPECT_FALSE(work_.Exists("ran"));
}

INSTANTIATE_TEST_SUITE_P(Recipes, OddNames,
                         ::testing::Values("my (old) $(>ran) `>ran`; \"it's\" é", "$(>ran);'`>ran`\"&*"));

}  // namespace
}  // namespace doppio::testing
