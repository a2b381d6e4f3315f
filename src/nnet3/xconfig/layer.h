// One line of xconfig while it is expanded: its keys, its input, and the config lines that it adds.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "nnet3/xconfig/xconfig.h"

namespace doppio::nnet3 {

// What the layers so far have made.
struct XconfigScope {
  XconfigOptions options;
  std::string folder;
  ExpandedXconfig result;
  std::vector<std::string> outputs;                       // Of each layer, as a descriptor over nodes.
  std::map<std::string, std::string, std::less<>> names;  // What each layer's or node's name stands for.
  std::map<std::string, int32_t, std::less<>> node_dims;
  std::set<std::string, std::less<>> ranges;  // The dim-range nodes.
};

class Layer {
 public:
  Layer(const ConfigLine& line, XconfigScope& scope);

  const std::string& type() const { return line_.keyword(); }
  const std::string& name() const { return name_; }
  XconfigScope& scope() { return scope_; }

  // The key "input" as a descriptor over nodes. It is the layer's output until a node is added.
  const std::string& Input();
  int32_t InputDim();
  const std::string& output() { return output_.empty() ? Input() : output_; }
  int32_t OutputDim() { return DimOf(output()); }

  // Asking for a key makes it known, so a layer must ask for all of its keys, whichever it goes on to use.
  bool Has(std::string_view key);
  int32_t Int(std::string_view key, int32_t fallback);
  int32_t Dim(std::string_view key, int32_t fallback = 0);  // Required without a fallback; -1 stands for absent.
  float Real(std::string_view key, float fallback);
  bool Bool(std::string_view key, bool fallback);
  std::string Text(std::string_view key, std::string_view fallback = "");

  // " key=value" for each of the blank-separated keys. One that is written "key=default" is always passed on, and
  // others only if given.
  std::string Pass(std::string_view keys);

  // A component, and a node of the same name that reads `input`, or else the output so far, and becomes the output.
  void Add(const std::string& node, std::string_view component_type, const std::string& keys, int32_t output_dim,
           const std::string& input = "");

  // The same for a component that keeps the dimension, and has the key "dim".
  void AddSameDim(const std::string& node, std::string_view component_type, const std::string& keys = "");

  // The pieces of Add, for layers whose nodes and components do not pair up. The type has no suffix "Component".
  void AddComponent(const std::string& component, std::string_view component_type, const std::string& keys);
  void AddNode(const std::string& node, const std::string& component, const std::string& input, int32_t dim);
  void AddRange(const std::string& node, const std::string& source, int32_t offset, int32_t dim);
  void AddLine(const std::string& text, const std::string& in_reference = "");
  void SetOutput(std::string descriptor) { output_ = std::move(descriptor); }
  void DefineNode(const std::string& node, int32_t dim);

  // Whether the lines from here on go to init.config too.
  void IncludeInInit(bool include) { in_init_ = include; }

  // Refuses unknown keys, and makes the layer known to later ones.
  void Finish();

 private:
  int32_t DimOf(const std::string& descriptor) const;

  const ConfigLine& line_;
  XconfigScope& scope_;
  std::string name_;
  std::string input_;
  std::string output_;
  std::set<std::string, std::less<>> known_keys_{"name"};
  bool in_init_ = false;
};

// A product of dimensions, which must be a valid dimension itself.
int32_t DimProduct(int64_t a, int64_t b);

// A component with the keys input-dim and output-dim, and its node.
void AddLinearMap(Layer& layer, const std::string& node, std::string_view type, int32_t dim, const std::string& keys);

// The options that the user spells out under `options_key`, then those of `keys` that they do not override.
std::string WithOptions(Layer& layer, std::string_view options_key, const std::string& keys);

// `word` is batchnorm or batchrenorm. The layer's key norm-options goes to the component.
void AddBatchNorm(Layer& layer, const std::string& node, std::string_view word, const std::string& keys = "");

// The same without a node.
void AddBatchNormComponent(Layer& layer, const std::string& component, std::string_view word, int32_t dim,
                           const std::string& keys = "");

// The descriptor op(a, b).
std::string Pair(std::string_view op, const std::string& a, const std::string& b);

// The layer's keys on how its convolutions start and learn.
std::string ConvolutionTrainingKeys(Layer& layer);

void ResBlock(Layer& layer);
void Res2Block(Layer& layer);

// These expand a layer and return true if they know its type.
bool ExpandFeedForwardLayer(Layer& layer);
bool ExpandFamilyLayer(Layer& layer);
bool ExpandLstmLayer(Layer& layer);
bool ExpandGruLayer(Layer& layer);

// The types that they know, with one example for each family, for suggestions.
std::vector<std::string_view> FeedForwardLayerTypes();
std::vector<std::string_view> FamilyLayerTypes();
std::vector<std::string_view> LstmLayerTypes();
std::vector<std::string_view> GruLayerTypes();

}  // namespace doppio::nnet3
