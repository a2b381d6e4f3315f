#include "decoder/graph/sources.h"

namespace doppio::decoder {
namespace {

class Static final : public StateSource {
 public:
  explicit Static(wfst::SharedSource graph) : graph_(std::move(graph)) {}

  std::unique_ptr<StateSource> Clone() const override { return std::make_unique<Static>(graph_); }
  Key Start() const override { return graph_->Start(); }

  float Expand(Key state, std::vector<Arc>& arcs) override {
    const float final_cost = ReadState(*graph_, static_cast<int32_t>(state), stored_);
    for (const Fst::Arc& arc : stored_)
      arcs.push_back({arc.ilabel, arc.olabel, arc.weight, static_cast<Key>(arc.next)});
    return final_cost;
  }

 private:
  wfst::SharedSource graph_;
  std::vector<Fst::Arc> stored_;
};

}  // namespace

std::unique_ptr<StateSource> StaticStates(wfst::SharedSource graph) {
  return std::make_unique<Static>(std::move(graph));
}

}  // namespace doppio::decoder
