// Frame-level and chain examples, and the supervision from which those are cut.

#include "chain/make-supervision.h"
#include "chain/normalizer.h"
#include "fuzz/targets/harness.h"
#include "fuzz/targets/targets.h"
#include "fuzz/targets/toy-system.h"
#include "support/data.h"
#include "train/chain/chain-objective.h"
#include "train/frame-objective.h"
#include "train/trainer.h"

namespace doppio::testing {
namespace {

constexpr int32_t kFrames = 4;
const train::FrameEdits kShiftAndTrim{.frame_shift = 1, .left_context = 1, .right_context = 1};

void TrainOn(const Example& example) {
  Nnet nnet = Toy().nnet;
  Arena scratch;
  Trainer({}, nnet).Train(*MakeFrameMinibatch("example", example, nnet, scratch));
}

void TrainOn(const train::ChainExample& example) {
  Nnet nnet = Toy().nnet;
  train::ChainObjective objective({}, chain::DenominatorGraph(Toy().den_fst));
  Trainer({}, nnet).Train(*objective.MakeMinibatch("example", example, nnet));
}

void Shift(Example example) {
  train::ShiftTimes(example.io, 1);
  train::TrimContext(kShiftAndTrim, 1, kFrames, example.io);
}

void Shift(train::ChainExample example) { train::ShiftAndTrim(kShiftAndTrim, example); }

template <typename Eg>
void RunExamples(std::string_view bytes) {
  const std::vector<Eg> examples = ReadArchive<Eg>(bytes);
  if (examples.empty()) return;
  const Eg& first = examples.front();
  Attempt([&] { CheckRewrite(first); });
  Attempt([&] { Shift(first); });
  Attempt([&] { SelectSequences(first, NumSequences(first) - 1, 1); });
  Attempt([&] { TrainOn(first); });
  Attempt([&] {
    if (train::StructureOf(first).signature != train::StructureOf(examples.back()).signature) return;
    const Eg merged = train::Merge(std::vector{first, examples.back()}, bytes.size() % 2 == 0);
    CheckRewrite(merged);
    TrainOn(merged);
  });
}

void RunSupervision(std::string_view bytes) {
  static const chain::Normalizer normalizer(Toy().normalization_fst);
  for (const chain::Supervision& supervision : ReadArchive<chain::Supervision>(bytes)) {
    CheckRewrite(supervision);
    chain::Supervision chunk =
        supervision.end_to_end ? supervision : chain::CutSupervision(supervision, 1, supervision.MaxFrames());
    if (!chunk.end_to_end) Attempt([&] { chain::MakeUnconstrained(chunk, Toy().transitions, Random(0)); });
    Attempt([&] { normalizer.Apply(chunk); });
  }
}

void RunEgs(std::string_view bytes) {
  RunChosen(bytes, {RunExamples<Example>, RunExamples<train::ChainExample>, RunSupervision});
}

Seeds EgsSeeds() {
  Seeds seeds;
  const ToySystem& toy = Toy();
  const Matrix features = GaussianMatrix(kFrames + 4, ToySystem::kFeatureDim, 0);
  const NnetIo input{"input", FrameIndexes(-2, kFrames + 4), features};
  const NnetIo compressed{"input", input.indexes, io::CompressedMatrix(features, io::Compression::kSpeechFeature)};
  io::SparseMatrix labels(ToySystem::kNumPdfs);
  for (int32_t t = 0; t < kFrames; ++t) {
    labels.Add(t, 1);
    labels.EndRow();
  }
  const Example example{{input, {"output", FrameIndexes(0, kFrames), labels}}};
  AddArchives("a", example, seeds);
  AddArchives("a", Example{{compressed, {"output", FrameIndexes(0, 1), Matrix(1, ToySystem::kNumPdfs, 0.1F)}}}, seeds);
  AddFiles("aa ", train::Merge(std::vector{example, example}, true), seeds);

  const chain::TimedPhones phones = chain::TimedPhonesOf(std::vector<std::pair<int32_t, int32_t>>{{2, 2}, {3, 2}});
  for (const chain::Supervision& supervision :
       {chain::MakeConstrainedSupervision(phones, toy.tree, toy.transitions, {}),
        chain::MakeFlatStartSupervision(toy.training_graph, toy.transitions, kFrames)}) {
    const train::ChainExample chain{{compressed}, {{.supervision = supervision, .deriv_weights = Vector(kFrames, 1)}}};
    AddArchives("b", chain, seeds);
    AddFiles("ba ", train::Merge(std::vector{chain, chain}, false), seeds);
    AddFiles("ca ", supervision, seeds);
  }
  return seeds;
}

}  // namespace

const FuzzTarget kEgsTarget{"egs", RunEgs, EgsSeeds};

}  // namespace doppio::testing
