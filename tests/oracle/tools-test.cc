// The tools that have Kaldi's names: their flags, and those that no other comparison runs.

#include <cstdlib>
#include <filesystem>

#include "base/random.h"
#include "oracle/nnet-fixture.h"
#include "train/example.h"

namespace doppio::testing {
namespace {

// The lines "  --name : help (type, default = value)" as a map from the name to the value.
std::map<std::string, std::string> FlagsIn(const std::string& help) {
  constexpr std::string_view kLead = "default = ";
  std::map<std::string, std::string> flags;
  for (const std::string_view line : Split(help, '\n')) {
    const size_t at = line.rfind(kLead);
    if (!line.starts_with("  --") || at == std::string_view::npos) continue;
    flags[std::string(SplitWords(line)[0])] = line.substr(at + kLead.size(), line.rfind(')') - at - kLead.size());
  }
  return flags;
}

bool SameValue(const std::string& ours, const std::string& theirs) {
  if (ours == theirs) return true;
  const std::optional<double> a = ParseNumber<double>(ours);
  const std::optional<double> b = ParseNumber<double>(theirs);
  return a && b ? std::abs(*a - *b) <= 1e-5 * std::abs(*b) : ours == theirs;
}

class Tools : public AgainstKaldi {
 protected:
  template <typename T>
  double TableError(const std::string& command, size_t count) const {
    work_.Run(command + " ark:ours.ark");
    work_.RunKaldi(command + " ark:kaldi.ark");
    const auto ours = ReadTable<T>("ark:" + work_.Path("ours.ark"));
    const auto theirs = ReadTable<T>("ark:" + work_.Path("kaldi.ark"));
    EXPECT_EQ(ours.size(), count) << command;
    return Noted("output", WorstError(ours, theirs));
  }
};

TEST_F(Tools, TakeEveryFlagOfKaldisWithItsDefault) {
  const std::string tools = work_.Run("doppio | tail -n +3").out;
  int32_t compared = 0;
  for (const std::string_view tool : SplitWords(tools)) {
    if (!std::filesystem::exists(std::filesystem::path(std::getenv("DOPPIO_KALDI_BIN")) / tool)) continue;
    const std::string command = fmt::format("{} --help 2>&1 || true", tool);
    const std::map<std::string, std::string> ours = FlagsIn(work_.Run(command).out);
    const std::map<std::string, std::string> theirs = FlagsIn(work_.RunKaldi(command).out);
    compared += theirs.empty() ? 0 : 1;
    std::string defaults;
    for (const auto& [flag, value] : theirs) {
      defaults += " " + ShellQuote(flag + "=" + (value.starts_with('"') ? value.substr(1, value.size() - 2) : value));
      if (!ours.contains(flag)) {
        ADD_FAILURE() << tool << " lacks " << flag;
      } else if (!flag.ends_with("-threads")) {  // Those depend on the machine.
        EXPECT_TRUE(SameValue(ours.at(flag), value))
            << tool << " " << flag << "=" << ours.at(flag) << ", not " << value;
      }
    }
    EXPECT_THAT(work_.Try(fmt::format("{}{} --help", tool, defaults)).Errors(), ::testing::IsEmpty());
  }
  EXPECT_GE(compared, 60);
}

class Xvectors : public Tools, public ::testing::WithParamInterface<int32_t> {};

TEST_P(Xvectors, AreCutTrainedAndExtractedAlike) {
  Random random(GetParam());
  const int32_t dim = random.Integer(24, 60);
  const int32_t left = random.Integer(1, 3);
  const int32_t right = random.Integer(1, 3);
  Init("input-node name=input dim=20\n" +
       Layer("a", fmt::format("Tdnn input-dim=20 output-dim={} time-offsets=-{},0,{}", dim, left, right), "input") +
       Layer("b", fmt::format("Tanh dim={}", dim), "a") + Layer("c", fmt::format("BatchNorm dim={}", dim), "b") +
       Layer("sums", fmt::format("StatisticsExtraction input-dim={}", dim), "c") +
       Layer("pool",
             fmt::format("StatisticsPooling input-dim={} left-context=0 right-context=10000 output-stddevs=true",
                         2 * dim + 1),
             "sums") +
       Layer("embedding", fmt::format("NaturalGradientAffine input-dim={} output-dim=24 rank-in=6 rank-out=6", 2 * dim),
             "pool") +
       Layer("d", "Tanh dim=24", "embedding") + Layer("final", "Affine input-dim=24 output-dim=30", "d") +
       Layer("log", "LogSoftmax dim=30", "final") + "output-node name=output input=log\n");
  CompareFiles();
  WriteFeatures(20);
  std::string ranges = "b 1 7 20 40 3\nb 1 7 0 48 2\n";  // One overruns the utterance, and one is too long.
  for (int32_t i = 0; i < 160; ++i) ranges += fmt::format("c 0 6 {} 25 {}\n", i, i * 7 % 30);
  work_.Write("ranges", ranges);
  for (const std::string compress : {"true", "false"}) {
    const std::string command =
        "nnet3-xvector-get-egs --num-pdfs=30 --compress=" + compress + " ranges ark:feats.ark ark:$who.0 ark:$who.1";
    work_.Run("who=ours; " + command);
    work_.RunKaldi("who=kaldi; " + command);
    EXPECT_TRUE(work_.Read("ours.0") == work_.Read("kaldi.0")) << compress;
    EXPECT_TRUE(work_.Read("ours.1") == work_.Read("kaldi.1")) << compress;
  }
  work_.Run("nnet3-merge-egs --minibatch-size=16 ark:ours.0 ark:egs.ark");
  EXPECT_LT(TrainingError(""), 1e-3);

  // Not a single frame, whose variance would be only rounding.
  WriteTable<Matrix>(
      "ark:" + work_.Path("feats.ark"),
      {{"a", GaussianMatrix(12, 20, 1)}, {"b", GaussianMatrix(47, 20, 2)}, {"c", GaussianMatrix(211, 20, 3)}});
  work_.Run("echo 'output-node name=output input=embedding' | nnet3-copy --nnet-config=- ours.raw extract.raw");
  for (const auto& [flags, count] : {std::pair{"", 3},
                                     {"--chunk-size=60 --min-chunk-size=40", 3},
                                     {"--chunk-size=100 --min-chunk-size=25 --pad-input=false", 2}}) {
    EXPECT_LT(TableError<Vector>(fmt::format("nnet3-xvector-compute {} extract.raw ark:feats.ark", flags), count),
              1e-4);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeded, Xvectors, ::testing::Range(0, 3));

TEST_F(Tools, DenseTargetsGiveKaldisExamples) {
  // The chunks fit exactly, so that nothing is left to chance. The first targets end a frame early.
  WriteTable<Matrix>("ark:" + work_.Path("feats.ark"),
                     {{"a", GaussianMatrix(48, 20, 1)}, {"b", GaussianMatrix(24, 20, 2)}});
  for (const int32_t factor : {1, 3}) {
    WriteTable<Matrix>("ark:" + work_.Path("targets.ark"),
                       {{"a", GaussianMatrix(48 / factor - 1, 4, 3)}, {"b", GaussianMatrix(24 / factor, 4, 4)}});
    const std::string command = fmt::format(
        "nnet3-get-egs-dense-targets --num-targets=4 --num-frames=12 --left-context=3 --right-context=2 "
        "--compress={} --frame-subsampling-factor={} ark:feats.ark ark:targets.ark ark:-",
        factor == 1, factor);
    work_.Run(command + " > ours.ark");
    work_.RunKaldi(command + " > kaldi.ark");
    EXPECT_EQ(ReadTable<Example>("ark:" + work_.Path("ours.ark")).size(), 6);
    EXPECT_TRUE(work_.Read("ours.ark") == work_.Read("kaldi.ark")) << factor;
  }
  work_.Run("nnet3-merge-egs --minibatch-size=2 ark:ours.ark ark:egs.ark");
  Init("input-node name=input dim=20\n" + Layer("a", "Affine input-dim=20 output-dim=4", "Offset(input, 1)") +
       "output-node name=output input=a objective=quadratic\n");
  EXPECT_LT(TrainingError(""), 1e-3);
  const std::string diagnose = "nnet3-compute-prob ours.raw ark:egs.ark";
  EXPECT_LT(RelativeError(NumbersAfter(work_.Run(diagnose).err, "for 'output' is "),
                          NumbersAfter(work_.RunKaldi(diagnose).err, "for 'output' is ")),
            1e-4);
}

TEST_F(Tools, OutputsOfExamplesAgreeInBothModes) {
  const TdnnfShape shape{.strides = {1}};
  Init(shape.Config());
  shape.WriteMinibatches(work_.Path("egs.ark"), 3, 5, 4);
  work_.Run("nnet3-train 0.raw ark:egs.ark 1.raw; nnet3-copy --prepare-for-test 1.raw test.raw");
  for (const std::string arguments : {"1.raw", "--apply-exp test.raw"}) {
    EXPECT_LT(TableError<Matrix>("nnet3-compute-from-egs --use-gpu=no " + arguments + " ark:egs.ark", 3), 1e-4);
  }
}

TEST_F(Tools, AnOldPermutationOfFloatsIsRead) {
  Init("input-node name=input dim=4\n" + Layer("p", "Permute column-map=2,0,1,3", "input") +
       "output-node name=output input=p\n");
  StringSink map;
  Writer writer(map, true);
  Write(writer, Vector{2, 0, 1, 0});
  std::string old = work_.Read("0.raw");
  const size_t first = old.find("<ColumnMap> ") + std::string_view("<ColumnMap> ").size();
  work_.Write("old.raw", old.replace(first, old.find("</PermuteComponent>") - first, map.bytes()));
  EXPECT_TRUE(work_.Run("nnet3-copy old.raw -").out == work_.RunKaldi("nnet3-copy old.raw -").out);
}

TEST_F(Tools, EditsGiveKaldisNetworks) {
  Init("input-node name=input dim=20\ninput-node name=unused dim=2\n" +
       Layer("a1", "NaturalGradientAffine input-dim=20 output-dim=24 learning-rate-factor=0.5", "input") +
       Layer("drop", "Dropout dim=24 dropout-proportion=0.1", "a1") +
       Layer("a2", "Affine input-dim=24 output-dim=30", "drop") +
       Layer("rep",
             "Composite num-components=1 component1='type=RepeatedAffineComponent input-dim=30 output-dim=30 "
             "num-repeats=3'",
             "a2") +
       Layer("side", "RepeatedAffine input-dim=24 output-dim=6 num-repeats=2", "a1") +
       "output-node name=output input=rep\noutput-node name=output-side input=side\n");
  WriteMonophones();
  WriteFeatures(20);
  work_.Run("nnet3-copy --edits='remove-orphans remove-orphan-inputs=true' 0.raw - | nnet3-am-init tree topo - 0.mdl");
  const auto compare = [&](const std::string& command) {
    work_.Run(command + " - > ours.raw");
    work_.RunKaldi(command + " - > kaldi.raw");
  };
  for (const std::string edits :
       {"set-dropout-proportion name=dr* proportion=0.3", "set-learning-rate name=a* learning-rate=0.1",
        "set-learning-rate learning-rate=0.2", "set-learning-rate-factor name=a2 learning-rate-factor=3",
        "rename-node old-name=a1 new-name=first", "remove-output-nodes name=*-side; remove-orphan-nodes",
        "remove-output-nodes name=output; remove-orphan-nodes remove-orphan-inputs=true; remove-orphan-components",
        "remove-output-nodes name=*-side; remove-orphans", "convert-to-fixed-affine name=a*"}) {
    compare("nnet3-copy --binary=false --edits='" + edits + "' 0.raw");
    EXPECT_TRUE(work_.Read("ours.raw") == work_.Read("kaldi.raw")) << edits;
  }
  compare("nnet3-am-copy --raw --convert-repeated-to-block 0.mdl");
  EXPECT_TRUE(work_.Read("ours.raw") == work_.Read("kaldi.raw"));

  // Singular vectors have arbitrary signs, so only the structure and the function can agree.
  for (const std::string edits : {"reduce-rank name=a* rank=7", "apply-svd name=a* bottleneck-dim=5",
                                  "apply-svd name=a1 energy-threshold=0.6 shrinkage-threshold=0.9"}) {
    compare("nnet3-am-copy --raw --edits='" + edits + "' 0.mdl");
    const std::string structure = " | cut -d, -f1 | sort";
    EXPECT_EQ(work_.Run("nnet3-info ours.raw" + structure).out, work_.Run("nnet3-info kaldi.raw" + structure).out);
    work_.Run("nnet3-compute ours.raw ark:feats.ark ark:ours.ark; nnet3-compute kaldi.raw ark:feats.ark ark:kaldi.ark");
    EXPECT_LT(RelativeError(ReadTable<Matrix>("ark:" + work_.Path("ours.ark"))["c"],
                            ReadTable<Matrix>("ark:" + work_.Path("kaldi.ark"))["c"]),
              1e-4)
        << edits;
  }
}

}  // namespace
}  // namespace doppio::testing
