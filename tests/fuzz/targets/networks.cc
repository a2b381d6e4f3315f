// Config lines, edits, xconfig and model files.

#include <algorithm>
#include <set>

#include "base/text.h"
#include "fuzz/targets/harness.h"
#include "fuzz/targets/targets.h"
#include "fuzz/targets/toy-system.h"
#include "lang/graph/compile.h"
#include "nnet3/component/registry.h"
#include "nnet3/infer/inference.h"
#include "nnet3/model/acoustic-model.h"
#include "nnet3/model/edits.h"
#include "nnet3/model/operations.h"
#include "nnet3/xconfig/xconfig.h"
#include "support/component-cases.h"
#include "support/data.h"
#include "train/frame-objective.h"
#include "train/trainer.h"

namespace doppio::testing {
namespace {

// The keys, such as "matrix", whose help speaks of a file that they name.
std::set<std::string> FileKeys() {
  std::set<std::string> keys;
  for (const ComponentFactory& type : ComponentTypes()) {
    for (const KeyDescription& key : type.keys()) {
      if (ToLower(key.help).find("file of") != std::string::npos) keys.insert(key.key);
    }
  }
  return keys;
}

void RefuseFiles(std::string_view config) {
  static const std::set<std::string> keys = FileKeys();
  if (config.find('|') != std::string_view::npos) Fail("a fuzz target runs no commands");
  for (const std::string& key : keys) {
    for (size_t at = config.find(key); at != std::string_view::npos; at = config.find(key, at + 1)) {
      const bool in_longer_key = at > 0 && config[at - 1] == '-';
      if (!in_longer_key && Trim(config.substr(at + key.size())).starts_with('=')) Fail("a fuzz target opens no files");
    }
  }
}

void TrainOneStep(Nnet nnet) {
  constexpr int32_t kContext = 8;
  constexpr int32_t kFrames = 3;
  Example example;
  for (const nnet3::Node& node : nnet.nodes()) {
    if (node.kind != nnet3::Node::Kind::kInput && node.kind != nnet3::Node::Kind::kOutput) continue;
    const int32_t context = node.kind == nnet3::Node::Kind::kInput ? kContext : 0;
    const int32_t rows = kFrames + 2 * context;
    example.io.push_back({node.name, FrameIndexes(-context, rows), GaussianMatrix(rows, node.dim, 0)});
  }
  Arena scratch;
  Trainer({}, nnet).Train(*MakeFrameMinibatch("example", example, nnet, scratch));
}

void Infer(Nnet nnet, nnet3::InferenceOptions::Chunking chunking, const Vector& priors) {
  PrepareForTest(nnet);
  const nnet3::TimeContext context = nnet3::ComputeContext(nnet);
  if (context.left + context.right > 100) return;
  const nnet3::Node* ivector = nnet.FindNode("ivector");
  nnet3::Inference(nnet, {.frames_per_chunk = 4, .chunking = chunking}, priors)
      .Compute(GaussianMatrix(6, nnet.FindNode("input")->dim, 0),
               {ivector == nullptr ? Matrix() : GaussianMatrix(1, ivector->dim, 0)});
}

void Use(const Nnet& nnet, const Vector& priors = {}) {
  const auto is_large = [](const nnet3::Node& node) { return node.dim > 256; };
  if (NumParameters(nnet) > 10'000 || std::any_of(nnet.nodes().begin(), nnet.nodes().end(), is_large)) return;
  Attempt([&] { CheckRewrite(nnet); });
  if (nnet.reach() > 100 || nnet.modulus() > 100) return;
  Attempt([&] { Info(nnet); });
  CheckFinite(nnet);
  Attempt([&] { TrainOneStep(nnet); });
  Attempt([&] { Infer(nnet, nnet3::InferenceOptions::Chunking::kSeparate, priors); });
  Attempt([&] { Infer(nnet, nnet3::InferenceOptions::Chunking::kCarried, priors); });
}

// Config lines, more lines for the network that those made, and edits.
void RunConfig(std::string_view bytes) {
  RefuseFiles(bytes);
  const std::vector<std::string> parts = SplitParts(bytes, 3);
  Nnet nnet = NnetFromConfigText(parts[0]);
  if (!parts[1].empty()) ApplyConfig(ParseConfigText(parts[1], "more"), 0, nnet);
  if (!parts[2].empty() && NumParameters(nnet) < 10'000) nnet3::ApplyEdits(parts[2], nnet);
  Use(nnet);
}

std::string Network(int32_t dim, const std::string& layers, std::string_view output) {
  return fmt::format("input-node name=input dim={}\n{}output-node name=output input={}\n", dim, layers, output);
}

Seeds PlainConfigs() {
  Seeds seeds;
  for (const ComponentCase& one : kComponentCases) seeds.push_back(Network(one.input_dim, one.Layers("input"), "c"));
  for (const char* descriptor :
       {"Append(Offset(input, -1), Scale(0.5, input), Const(1.5, 2)) objective=quadratic",
        "Sum(Round(input, 3), IfDefined(Offset(input, 2, 0)), Failover(Offset(input, -9), input))",
        "Append(Switch(input, Offset(input, 1)), ReplaceIndex(ivector, t, 0), ReplaceIndex(part, x, 0))"}) {
    seeds.push_back(
        Network(4, "input-node name=ivector dim=2\ndim-range-node name=part input-node=input dim-offset=1 dim=2\n",
                descriptor));
  }
  seeds.push_back(Network(2,
                          Layer("a", "Affine input-dim=4 output-dim=2", "Append(input, IfDefined(Offset(b, -1)))") +
                              Layer("b", "Tanh dim=2", "a"),
                          "b"));
  return seeds;
}

Seeds ConfigSeeds() {
  Seeds seeds = PlainConfigs();
  const std::string network = Network(4,
                                      Layer("a", "NaturalGradientAffine input-dim=4 output-dim=6", "input") +
                                          Layer("r", "RectifiedLinear dim=6", "a") +
                                          Layer("n", "BatchNorm dim=6", "r") + Layer("d", "GeneralDropout dim=6", "n"),
                                      "Sum(d, Scale(0.5, a))") +
                              kNextPart + Layer("top", "Linear input-dim=6 output-dim=2", "n") +
                              "output-node name=other input=top" + kNextPart;
  for (const char* edits :
       {"apply-svd name=a bottleneck-dim=2 energy-threshold=0.9", "reduce-rank name=a* rank=1; convert-to-fixed-affine",
        "convert-to-batch-renorm name=n r-max=2 d-max=1; set-batch-renorm-limits r-max=3 d-max=2",
        "remove-output-nodes name=other; remove-orphans remove-orphan-inputs=true",
        "rename-node old-name=r new-name=s; set-dropout-proportion proportion=0.1",
        "set-learning-rate name=* learning-rate=0.1; set-learning-rate-factor learning-rate-factor=0"}) {
    seeds.push_back(network + edits);
  }
  return seeds;
}

void RunXconfig(std::string_view bytes) {
  const nnet3::ExpandedXconfig expanded =
      nnet3::ExpandXconfig(ParseConfigText(std::string(bytes), "xconfig"), {}, "folder");
  RefuseFiles(nnet3::ToConfigText(expanded.reference));
  Nnet nnet;
  ApplyConfig(nnet3::ToConfigLines(expanded.reference), 0, nnet);
  Use(nnet);
}

Seeds XconfigSeeds() {
  Seeds seeds;
  for (const char* layers : {
           "relu-batchnorm-dropout-layer name=a dim=4 bottleneck-dim=2 dropout-per-dim=true input=Append(-1,0,input@1)",
           "sigmoid-so-tanh-renorm-layer name=a dim=4 add-log-stddev=true ng-affine-options=\"rank-in=2\"",
           ("conv-relu-batchrenorm-layer name=a height-in=3 height-out=3 num-filters-out=2 time-offsets=-1,0 "
            "height-offsets=-1,0,1 norm-options=\"r-max=2\""),
           "attention-relu-layer name=a num-heads=2 key-dim=2 value-dim=2 num-left-inputs=1 num-right-inputs=1",
           "tdnnf-layer name=a dim=6 bottleneck-dim=2 time-stride=2 context=left-only dropout-proportion=0.1",
           "prefinal-layer name=a big-dim=4 small-dim=2 norm=batchrenorm l2-regularize=0.1",
           "fast-lstmp-batchnorm-layer name=a cell-dim=4 delay=-2 decay-time=20 dropout-proportion=0.1",
           "fast-lstm-layer name=a cell-dim=2 delay=1",
           "lstmp-layer name=a cell-dim=4 recurrent-projection-dim=1 non-recurrent-projection-dim=2",
           "idct-layer name=a cepstral-lifter=22 include-in-init=true\ndelta-layer name=b",
           "fixed-affine-layer name=a affine-transform-file=lda.mat delay=1\nlinear-component name=b dim=2",
           "stats-layer name=a config=mean+stddev+count(-6:1:3:6)\nno-op-component name=b input=Append([-2], a)",
           "combine-feature-maps-layer name=a height=2 num-filters1=1 num-filters2=2 num-filters3=0",
           "spec-augment-layer name=a time-mask-max-frames=2\nspec-augment-component name=b time-masks=1",
           "dim-range-component name=a dim=2 dim-offset=1\nsequence-reverse-component name=b",
           ("input name=ivector dim=2\noutput name=side input=Sum(input, Scale(2, input)) output-delay=1\n"
            "batchnorm-component name=a input=Append(Round(input, 2), ReplaceIndex(ivector, t, 0), Const(1, 2))"),
       }) {
    seeds.push_back(fmt::format("input name=input dim=6\n{}\noutput-layer name=output dim=3\n", layers));
  }
  return seeds;
}

template <typename T>
T ReadAsFile(std::string_view bytes) {
  return ReadObject<T>(MemoryFile(bytes).path());
}

bool IsSmall(const hmm::Topology& topology) { return topology.phones().back() < 100; }

void CompileAndDecode(const hmm::Tree& tree, const hmm::TransitionModel& transitions) {
  if (transitions.NumPdfs() > 1000) return;
  const lang::TrainingGraphCompiler compiler(Toy().lang.lexicon, tree, transitions, {});
  DecodeWith(compiler.Compile(std::vector{1, 2}), transitions);
}

void RunRawModel(std::string_view bytes) { Use(ReadAsFile<Nnet>(bytes)); }

void RunAcousticModel(std::string_view bytes) {
  const auto model = ReadAsFile<nnet3::AcousticModel>(bytes);
  if (!IsSmall(model.transitions.topology())) return;
  CheckRewrite(model.transitions);
  Attempt([&] { CompileAndDecode(Toy().tree, model.transitions); });
  if (model.nnet.reach() < 100) Attempt([&] { Info(model); });
  Use(model.nnet, model.priors);
}

void RunTree(std::string_view bytes) {
  const auto tree = ReadAsFile<hmm::Tree>(bytes);
  CheckRewrite(tree);
  CompileAndDecode(tree, hmm::TransitionModel(tree, Toy().lang.topology));
}

void RunTopology(std::string_view bytes) {
  const auto topology = ReadAsFile<hmm::Topology>(bytes);
  if (!IsSmall(topology)) return;
  CheckRewrite(topology);
  hmm::PhoneSets sets;
  for (const int32_t phone : topology.phones()) sets.push_back({phone});
  const hmm::Tree tree = hmm::MakeMonophoneTree(topology, sets);
  CompileAndDecode(tree, hmm::TransitionModel(tree, topology));
}

void RunModel(std::string_view bytes) { RunChosen(bytes, {RunRawModel, RunAcousticModel, RunTree, RunTopology}); }

Seeds ModelSeeds() {
  Seeds seeds;
  for (const std::string& config : PlainConfigs()) {
    const Nnet nnet = NnetFromConfigText(config);
    if (NumParameters(nnet) < 100) AddFiles("a", nnet, seeds);
  }
  const ToySystem& toy = Toy();
  AddFiles("b",
           nnet3::AcousticModel{toy.transitions, toy.nnet, Vector(ToySystem::kNumPdfs, 1.0F / ToySystem::kNumPdfs)},
           seeds);
  hmm::BiphoneCounts counts;
  counts.Add(std::vector{1, 2, 3, 2, 3});
  AddFiles("c", toy.tree, seeds);
  AddFiles("c", hmm::MakeTiedBiphoneTree(toy.lang.topology, toy.lang.phone_sets, counts, {2, 0}), seeds);
  hmm::Topology topology;
  topology.Add({1}, {{0, 0, {{0, 0.5F}, {1, 0.25F}, {2, 0.25F}}}, {1, 1, {{1, 0.75F}, {2, 0.25F}}}, {}});
  topology.Add({2, 3}, {{0, 0, {{1, 1.0F}}}, {hmm::kNoPdfClass, hmm::kNoPdfClass, {{0, 0.5F}, {2, 0.5F}}}, {}});
  AddFiles("d", topology, seeds);
  AddFiles("d", toy.lang.topology, seeds);
  return seeds;
}

}  // namespace

const FuzzTarget kConfigTarget{"config", RunConfig, ConfigSeeds};
const FuzzTarget kXconfigTarget{"xconfig", RunXconfig, XconfigSeeds};
const FuzzTarget kModelTarget{"model", RunModel, ModelSeeds};

}  // namespace doppio::testing
