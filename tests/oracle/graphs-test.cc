// Trees, transition models, grammars and compiled graphs against Kaldi's.

#include "hmm/transition-model.h"
#include "lang/graph/graph-file.h"
#include "oracle/chain-fixture.h"
#include "oracle/lattices.h"
#include "wfst/fst-io.h"

namespace doppio::testing {
namespace {

using GraphOracle = ChainFixture;

TEST_F(GraphOracle, TreesAndTransitionModelsAreByteForByteKaldis) {
  for (const std::string folder : {"an4", "an4/e2e"}) {
    const auto tree = ReadObject<hmm::Tree>(work_.Path(folder + "/tree"));
    const hmm::TransitionModel model(tree, ReadObject<hmm::Topology>(work_.Path("an4/topo")));
    for (const bool binary : {true, false}) {
      work_.RunKaldi(
          fmt::format("copy-tree --binary={0} {1}/tree kaldi.tree; "
                      "copy-transition-model --binary={0} {1}/final.mdl kaldi.mdl",
                      binary, folder));
      WriteObject(work_.Path("ours.tree"), ReadObject<hmm::Tree>(work_.Path("kaldi.tree")), binary);
      WriteObject(work_.Path("ours.mdl"), model, binary);
      EXPECT_TRUE(work_.Read("ours.tree") == work_.Read("kaldi.tree"));
      EXPECT_TRUE(work_.Read("ours.mdl") == work_.Read("kaldi.mdl"));
      EXPECT_EQ(hmm::ReadTransitionModel(work_.Path("kaldi.mdl")).states(), model.states());
    }
    RunBoth("tree-info " + folder + "/tree > $who.info");
    EXPECT_EQ(work_.Read("ours.info"), work_.Read("kaldi.info"));
  }
}

TEST_F(GraphOracle, KaldiDerivesOurTransitionModelsFromOurTrees) {
  work_.Run("prepare-lang " + SharedPath("corpora/an4/etc/an4.dic") +
            " lang; "
            "text-to-ids lang/words.txt ark:an4/test_ref.txt ark:- | ids-to-phones lang ark:- ark:phones.ark");
  work_.Write("config", "input-node name=input dim=2\noutput-node name=output input=input\n");
  for (const std::string flags : {"--type=mono", "", "--phone-sequences=ark:phones.ark --min-biphone-count=10"}) {
    work_.Run("make-flat-start-tree " + flags + " lang tree ours.mdl");
    work_.RunKaldi(
        "nnet3-init config - | nnet3-am-init tree lang/topo - 0.mdl; "
        "copy-transition-model --binary=true 0.mdl kaldi.mdl");
    EXPECT_TRUE(work_.Read("ours.mdl") == work_.Read("kaldi.mdl")) << flags;
  }
}

TEST_F(GraphOracle, AlignmentToolsWriteWhatKaldisDo) {
  for (const std::string tool :
       {"ali-to-pdf", "ali-to-phones", "ali-to-phones --per-frame", "ali-to-phones --write-lengths"}) {
    RunBoth(tool + " an4/final.mdl ark:an4/ali10.txt ark,t:$who");
    EXPECT_EQ(work_.Read("ours"), work_.Read("kaldi")) << tool;
  }
  RunBoth("ali-to-phones --ctm-output --frame-shift=0.03 an4/final.mdl ark:an4/ali10.txt $who");
  EXPECT_EQ(work_.Read("ours"), work_.Read("kaldi"));
}

TEST_F(GraphOracle, GrammarsGiveKaldisCosts) {
  work_.Run("estimate-ngram ark:an4/test_ref.txt trigram.arpa");
  for (const std::string& arpa : {SharedPath("corpora/an4/etc/an4.lm"), std::string("trigram.arpa")}) {
    for (const std::string flags : {"--disambig-symbol=#0 --read-symbol-table=an4/words.txt", ""}) {
      RunBoth(fmt::format("arpa2fst {} {} $who.fst", flags, arpa));
      work_.RunKaldi("fstcopy \"scp:echo a ours.fst |\" ark:/dev/null");
      const Relation expected =
          RelationOf(wfst::ReadFst(work_.Path("kaldi.fst")), Semiring::kLog, flags.empty() ? 3 : 2);
      const Relation ours = RelationOf(wfst::ReadFst(work_.Path("ours.fst")), Semiring::kLog, flags.empty() ? 3 : 2);
      ASSERT_GT(expected.size(), 10);
      ExpectSameRelation(ours, expected);
    }
  }
}

// A GMM system that Kaldi makes from ten utterances, with a plain topology and a triphone tree, and its scores.
constexpr std::string_view kMakeTriphones = R"(
  { echo '<Topology> <TopologyEntry> <ForPhones>' $(seq 137) '</ForPhones>'
    echo '<State> 0 <PdfClass> 0 <Transition> 0 0.6 <Transition> 1 0.3 <Transition> 2 0.1 </State>'
    echo '<State> 1 <PdfClass> 1 <Transition> 1 0.7 <Transition> 2 0.3 </State> <State> 2 </State>'
    echo '</TopologyEntry> </Topology>'; } > topo
  acc-tree-stats an4/final.mdl "ark:subsample-feats --n=3 ark:an4/feats10.ark ark:- |" ark:an4/ali10.txt stats
  seq 137 > sets; cluster-phones --pdf-class-list=0 stats sets questions.int; compile-questions topo questions.int questions
  echo shared split $(seq 137) > roots
  build-tree --max-leaves=64 --thresh=0 --cluster-thresh=0 stats roots questions topo tri.tree
  gmm-init-model tri.tree stats topo tri.mdl
  gmm-compute-likes tri.mdl "ark:subsample-feats --n=3 ark:an4/feats10.ark ark:- |" ark:tri.scores
)";

struct System {
  std::string tree, model, scores, self_loop_scale, acoustic_scale;
};
const std::array<System, 2> kSystems{
    {{"an4/tree", "an4/final.mdl", "an4/output10.ark", "1", "1"}, {"tri.tree", "tri.mdl", "tri.scores", "0.1", "0.3"}}};

TEST_F(GraphOracle, OurDecodingGraphsGiveKaldisDecoderTheSameLattices) {
  work_.RunKaldi(kMakeTriphones);
  work_.Run(
      "estimate-ngram ark:an4/test_ref.txt - | arpa2fst --disambig-symbol=#0 --read-symbol-table=an4/words.txt - G3");
  for (const System& system : kSystems) {
    for (const std::string grammar : {"an4/G.fst", "G3"}) {
      SCOPED_TRACE(system.model + " " + grammar);
      work_.RunKaldi(fmt::format(
          "compile-graph --read-disambig-syms=an4/disambig.int --transition-scale=1 --self-loop-scale={} {} {} "
          "an4/L_disambig.fst {} kaldi.fst",
          system.self_loop_scale, system.tree, system.model, grammar));
      work_.Run(
          fmt::format("make-decoding-graph --read-disambig-syms=an4/disambig.int an4/L_disambig.fst {} {} {} ours.fst",
                      grammar, system.tree, system.model));
      work_.RunKaldi(
          fmt::format("for who in ours kaldi; do latgen-faster-mapped --acoustic-scale={0} --beam=25 --lattice-beam=4 "
                      "{1} $who.fst ark:{2} ark:- | lattice-scale --acoustic-scale={0} ark:- ark:$who.lat; done",
                      system.acoustic_scale, system.model, system.scores));
      ExpectSameLattices(work_.Path("ours.lat"), work_.Path("kaldi.lat"), 3.5, 0.05);
      const Fst kaldi =
          lang::ReadDecodingGraph(work_.Path("kaldi.fst"), hmm::ReadTransitionModel(work_.Path(system.model)));
      EXPECT_LT(wfst::ReadFst(work_.Path("ours.fst")).NumArcs(), 1.1 * kaldi.NumArcs());
    }
  }
}

TEST_F(GraphOracle, OurTrainingGraphsGiveKaldisAlignments) {
  work_.RunKaldi(kMakeTriphones);
  for (const System& system : kSystems) {
    for (const std::string flags : {"", "--reorder=false --transition-scale=1 --self-loop-scale=0.5"}) {
      SCOPED_TRACE(system.model + " " + flags);
      RunBoth(fmt::format("compile-train-graphs {} {} {} an4/L.fst ark:an4/best10.int ark:$who.fsts", flags,
                          system.tree, system.model));
      work_.RunKaldi(
          fmt::format("for who in ours kaldi; do latgen-faster-mapped --acoustic-scale=1 --beam=200 --lattice-beam=2 "
                      "{} ark:$who.fsts ark:{} ark:$who.lat ark:/dev/null ark,t:$who.ali; done",
                      system.model, system.scores));
      if (&system == kSystems.data()) {  // The GMM system has so few pdfs that its alignments tie.
        EXPECT_EQ(work_.Read("ours.ali"), work_.Read("kaldi.ali"));
      }
      ExpectSameLattices(work_.Path("ours.lat"), work_.Path("kaldi.lat"), 1, 0.05);
    }
  }
}

TEST_F(GraphOracle, OurLangDirectoryDecodesToKaldisWords) {
  work_.Run(
      fmt::format("(cat {0}/an4.dic; echo '<UNK> SIL') | prepare-lang - lang; cmp lang/words.txt an4/words.txt; "
                  "arpa2fst --disambig-symbol=#0 --read-symbol-table=lang/words.txt {0}/an4.lm G.fst; "
                  "make-decoding-graph --read-disambig-syms=lang/phones/disambig.int lang/L_disambig.fst G.fst "
                  "an4/tree an4/final.mdl HCLG.fst",
                  SharedPath("corpora/an4/etc")));
  work_.RunKaldi(
      "latgen-faster-mapped --acoustic-scale=1 --beam=15 --lattice-beam=8 an4/final.mdl HCLG.fst "
      "ark:an4/output10.ark ark:ours.lat");
  ExpectSameLattices(work_.Path("ours.lat"), work_.Path("an4/lat10.ark"), 4, 0.05);
}

TEST_F(GraphOracle, KaldisGraphsAreRefusedForEachOthersModel) {
  const auto error = [&](const std::string& graph, const std::string& model) {
    return ErrorOf([&] {
      lang::ReadDecodingGraph(work_.Path(graph + "/HCLG.fst"),
                              hmm::ReadTransitionModel(work_.Path(model + "/final.mdl")));
    });
  };
  EXPECT_EQ(error("an4", "an4"), "no error");
  EXPECT_EQ(error("an4/e2e", "an4/e2e"), "no error");
  EXPECT_THAT(error("an4", "an4/e2e"), Mentions("HCLG.fst", "another model", "1358", "1268"));
  EXPECT_THAT(error("an4/e2e", "an4"), Mentions("HCLG.fst", "another model"));
}

TEST_F(GraphOracle, GraphTablesAreReadAndWrittenAsKaldiDoes) {
  work_.RunKaldi(
      "compile-train-graphs --transition-scale=1 --self-loop-scale=1 an4/tree an4/final.mdl an4/L.fst "
      "ark:an4/best10.int ark:kaldi.fsts; fstcopy ark:kaldi.fsts ark,t:kaldi.txt");
  for (const std::string name : {"kaldi.fsts", "kaldi.txt"}) {
    io::TableWriter<Fst> writer("ark,t:" + work_.Path("ours.txt"));
    for (const auto& [key, fst] : io::TableReader<Fst>("ark:" + work_.Path(name))) writer.Write(key, fst);
    writer.Commit();
    EXPECT_TRUE(work_.Read("ours.txt") == work_.Read("kaldi.txt")) << name;
  }
}

}  // namespace
}  // namespace doppio::testing
