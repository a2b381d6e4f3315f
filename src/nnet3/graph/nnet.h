// A network: named nodes, and the named components that they run. It is always linked and checked.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/function-ref.h"
#include "nnet3/component/component.h"
#include "nnet3/graph/node.h"

namespace doppio {

struct NamedComponent {
  std::string name;
  std::unique_ptr<Component> component;
  std::string location;  // The line that defined it, if any.
};

// One node, or all the nodes of a recurrence.
struct Stage {
  std::vector<int32_t> nodes;
  bool recurrent = false;
};

class Nnet {
 public:
  Nnet() = default;
  Nnet(const Nnet& other);
  Nnet(Nnet&&) = default;
  Nnet& operator=(Nnet&&) = default;
  Nnet& operator=(const Nnet& other) { return *this = Nnet(other); }
  ~Nnet() = default;

  // Lets `edit` change anything, then resolves the names again and checks dimensions and cycles.
  void Edit(FunctionRef<void(std::vector<nnet3::Node>&, std::vector<NamedComponent>&)> edit);

  const std::vector<nnet3::Node>& nodes() const { return nodes_; }
  const nnet3::Node* FindNode(std::string_view name) const;

  // The index of an input or output node. The error for a missing one lists those that exist.
  int32_t NodeIndex(std::string_view name, nnet3::Node::Kind kind) const;
  int32_t InputDim(std::string_view name) const { return nodes_[NodeIndex(name, nnet3::Node::Kind::kInput)].dim; }
  int32_t OutputDim(std::string_view name) const { return nodes_[NodeIndex(name, nnet3::Node::Kind::kOutput)].dim; }

  int32_t NumComponents() const { return static_cast<int32_t>(components_.size()); }
  const std::string& ComponentName(int32_t index) const { return components_[index].name; }
  const Component& component(int32_t index) const { return *components_[index].component; }
  Component& component(int32_t index) { return *components_[index].component; }

  // Calls visit(index, component) on the components that are a T.
  template <typename T, typename Visit>
  void ForEach(Visit&& visit) {
    for (int32_t i = 0; i < NumComponents(); ++i) {
      if (auto* typed = dynamic_cast<T*>(&component(i))) visit(i, *typed);
    }
  }
  template <typename T, typename Visit>
  void ForEach(Visit&& visit) const {
    for (int32_t i = 0; i < NumComponents(); ++i) {
      if (const auto* typed = dynamic_cast<const T*>(&component(i))) visit(i, *typed);
    }
  }

  // The frames of its descriptor that a component or output node reads.
  const InputPattern& PatternOf(int32_t node) const { return patterns_[node]; }

  // Each stage depends only on itself and on earlier ones.
  const std::vector<Stage>& stages() const { return stages_; }

  // No path without a recurrence or a window shifts time by more than this.
  int32_t reach() const { return reach_; }

  // Shifting time by a multiple of this changes nothing.
  int32_t modulus() const { return modulus_; }

 private:
  void Link();

  std::vector<nnet3::Node> nodes_;
  std::vector<NamedComponent> components_;
  std::vector<InputPattern> patterns_;
  std::vector<Stage> stages_;
  int32_t reach_ = 0;
  int32_t modulus_ = 1;
};

// "file:line: node 'name'"
std::string Describe(const nnet3::Node& node);

}  // namespace doppio
