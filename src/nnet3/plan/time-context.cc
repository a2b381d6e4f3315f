// A network's context is found by a probe: supply some frames, and see which outputs become computable.

#include "nnet3/plan/time-context.h"

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "nnet3/plan/frames.h"

namespace doppio::nnet3 {
namespace {

bool Has(const Nnet& nnet, std::string_view name, Node::Kind kind) {
  const Node* node = nnet.FindNode(name);
  return node != nullptr && node->kind == kind;
}

// The frames before and after the first run of computable outputs.
std::optional<TimeContext> Probe(const Nnet& nnet, int32_t first, int32_t width) {
  Request request{.inputs = {{"input", Times(first, width)}}, .outputs = {{"output", {first}}}};
  if (Has(nnet, "ivector", Node::Kind::kInput)) {
    request.inputs.push_back({"ivector", Times(first - nnet.modulus(), width + nnet.modulus())});
  }
  const FrameAnalysis frames(nnet, request);
  const int32_t output = frames.InstancesOf(nnet.NodeIndex("output", Node::Kind::kOutput))[0];
  int32_t begin = 0;
  while (begin < width && !frames.IsComputable(output, first + begin)) ++begin;
  if (begin == width) return std::nullopt;
  int32_t end = begin;
  while (end < width && frames.IsComputable(output, first + end)) ++end;
  return TimeContext{begin, width - end};
}

}  // namespace

bool IsSimple(const Nnet& nnet) {
  const auto inputs = std::count_if(nnet.nodes().begin(), nnet.nodes().end(),
                                    [](const Node& node) { return node.kind == Node::Kind::kInput; });
  return Has(nnet, "input", Node::Kind::kInput) && Has(nnet, "output", Node::Kind::kOutput) &&
         (inputs == 1 || Has(nnet, "ivector", Node::Kind::kInput));
}

TimeContext ComputeContext(const Nnet& nnet) {
  nnet.NodeIndex("output", Node::Kind::kOutput);
  constexpr int32_t kFirstWidth = 40;
  for (int32_t width = kFirstWidth; width <= 4 * (nnet.reach() + nnet.modulus()) + kFirstWidth; width *= 2) {
    std::optional<TimeContext> worst = TimeContext{};
    for (int32_t shift = 0; shift < nnet.modulus() && worst; ++shift) {
      const std::optional<TimeContext> found = Probe(nnet, shift, width);
      worst = found ? TimeContext{std::max(worst->left, found->left), std::max(worst->right, found->right)} : found;
    }
    if (worst) return *worst;
  }
  for (const Node& node : nnet.nodes()) {
    if (node.kind != Node::Kind::kInput || node.name == "input" || node.name == "ivector") continue;
    Fail("'output' cannot be computed from 'input' and 'ivector' alone; the network also has the input '{}'",
         node.name);
  }
  Fail("no number of frames of 'input' makes 'output' computable");
}

}  // namespace doppio::nnet3
