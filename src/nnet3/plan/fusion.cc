// Finds the chains  [rectifier] -> batch (re)norm -> [dropout] -> [NoOp of a bypass sum],  which TDNN-F layers end in.
// Their inner values are never stored.

#include "nnet3/component/batch-norm.h"
#include "nnet3/component/dropout.h"
#include "nnet3/component/nonlinearity.h"
#include "nnet3/component/simple.h"
#include "nnet3/plan/draft.h"

namespace doppio::nnet3 {
namespace {

class FusionFinder {
 public:
  explicit FusionFinder(Draft& draft) : draft_(draft), readers_(draft.nnet.nodes().size()), eligible_(readers_.size()) {
    for (int32_t instance = 0; instance < std::ssize(draft.work); ++instance) {
      ForEachExpression(draft.NodeOf(instance).input, [&](const Expression& e) {
        if (e.node >= 0) readers_[e.node].push_back(instance);
      });
    }
    for (const Stage& stage : draft.nnet.stages()) {
      const std::span<const int32_t> instances = draft.frames.InstancesOf(stage.nodes[0]);
      eligible_[stage.nodes[0]] = !stage.recurrent && instances.size() == 1 && draft.FramesOf(instances[0]) > 0;
    }
  }

  void FuseAround(int32_t norm) {
    if (As<BatchNormFamily>(norm) == nullptr) return;
    Fusion fusion{.norm = norm};
    const Descriptor& input = draft_.NodeOf(norm).input;
    if (input[0].node >= 0) {
      const int32_t before = draft_.frames.InstancesOf(input[0].node)[0];
      if (As<RectifiedLinearComponent>(before) != nullptr && PlainReader(before) == norm) fusion.rectifier = before;
    }
    std::vector<int32_t> chain{fusion.first(), norm};
    const auto* dropout = As<GeneralDropoutComponent>(PlainReader(norm));
    if (dropout != nullptr && dropout->HasOneMaskPerSequence()) chain.push_back(fusion.dropout = PlainReader(norm));
    if (const int32_t sum = SoleReader(chain.back()); FindBypass(sum, chain.back(), fusion.bypass))
      chain.push_back(sum);

    if (chain.front() == chain.back()) return;
    for (const int32_t instance : chain) draft_.work[instance].absorbed = instance != chain.back();
    draft_.work[chain.back()].fusion = std::move(fusion);
  }

 private:
  template <typename T>
  const T* As(int32_t instance) const {
    if (instance < 0 || !eligible_[NodeIndex(instance)]) return nullptr;
    return dynamic_cast<const T*>(draft_.ComponentOf(instance));
  }

  int32_t NodeIndex(int32_t instance) const { return draft_.frames.instances()[instance].node; }

  int32_t SoleReader(int32_t instance) const {
    const std::vector<int32_t>& readers = readers_[NodeIndex(instance)];
    return readers.size() == 1 ? readers[0] : -1;
  }

  bool IsPlain(const Expression& e, int32_t instance) const {
    return e.node == NodeIndex(instance) && e.value == 1 && e.dim == draft_.NodeOf(instance).dim;
  }

  // The sole reader, if its input is just this node.
  int32_t PlainReader(int32_t instance) const {
    const int32_t reader = SoleReader(instance);
    if (reader < 0 || draft_.NodeOf(reader).input.size() != 1) return -1;
    return IsPlain(draft_.NodeOf(reader).input[0], instance) ? reader : -1;
  }

  // Whether `sum` is a NoOp of `main` plus a scaled view of something else.
  bool FindBypass(int32_t sum, int32_t main, Term& bypass) const {
    const auto* no_op = As<NoOpComponent>(sum);
    if (no_op == nullptr || no_op->ToRecord().backprop_scale != 1 || draft_.work[sum].fusion.norm >= 0) return false;
    const Descriptor& input = draft_.NodeOf(sum).input;
    if (input.size() != 1 || input[0].kind != Expression::Kind::kSum) return false;
    const std::vector<Expression>& args = input[0].args;
    const Expression& other = args[IsPlain(args[0], main) ? 1 : 0];
    if (!other.IsMap() || !(IsPlain(args[0], main) || IsPlain(args[1], main))) return false;
    Operand operand;
    operand.Append(draft_.frames, draft_.plan.tracks, other, draft_.frames.instances()[sum].x,
                   draft_.plan.tracks[sum].times);
    if (operand.parts[0].terms.size() != 1 || EvenRun(operand.parts[0].terms[0]).count == 0) return false;
    bypass = std::move(operand.parts[0].terms[0]);
    return true;
  }

  Draft& draft_;
  std::vector<std::vector<int32_t>> readers_;  // Of each node, once per mention.
  std::vector<bool> eligible_;
};

}  // namespace

void FindFusions(Draft& draft) {
  FusionFinder finder(draft);
  for (int32_t instance = 0; instance < std::ssize(draft.work); ++instance) finder.FuseAround(instance);
}

}  // namespace doppio::nnet3
