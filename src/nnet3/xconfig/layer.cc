#include "nnet3/xconfig/layer.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "nnet3/component/fields.h"

namespace doppio::nnet3 {
namespace {

std::string Earlier(const XconfigScope& scope, int32_t back) {
  if (back < 1 || back > std::ssize(scope.outputs)) Fail("there is no layer before this one to take the input from");
  return scope.outputs[scope.outputs.size() - back];
}

// A name, "name@k", "k" for the layer before at offset k, or "[-k]" for the k-th layer before.
std::string ResolveOperand(const XconfigScope& scope, std::string_view word) {
  const auto shifted = [](const std::string& descriptor, int32_t offset) {
    return offset == 0 ? descriptor : fmt::format("Offset({}, {})", descriptor, offset);
  };
  if (const auto offset = ParseNumber<int32_t>(word)) return shifted(Earlier(scope, 1), *offset);
  const size_t at = word.find('@');
  const std::string_view name = word.substr(0, at);
  const auto offset = at == std::string_view::npos ? 0 : ParseNumber<int32_t>(word.substr(at + 1));
  if (!offset) Fail("in '{}', a time offset must follow the '@'", Printable(word));
  if (name.starts_with("[-") && name.ends_with(']')) {
    return shifted(Earlier(scope, ParseNumber<int32_t>(name.substr(2, name.size() - 3)).value_or(0)), *offset);
  }
  const auto found = scope.names.find(name);
  if (found != scope.names.end()) return shifted(found->second, *offset);
  std::vector<std::string_view> names;
  names.reserve(scope.names.size());
  for (const auto& entry : scope.names) names.push_back(entry.first);
  Fail("no earlier layer is called '{}'.{}", Printable(name), DidYouMean(name, names));
}

// Replaces the operands and leaves the syntax to the parser of descriptors.
std::string ResolveDescriptor(const XconfigScope& scope, std::string_view text) {
  struct Call {
    std::string_view op;
    int argument = 0;

    bool WantsOperand() const {
      if (op == "Offset" || op == "Round" || op == "ReplaceIndex") return argument == 0;
      return op == "Scale" ? argument > 0 : op != "Const";
    }
  };
  constexpr size_t kLongest = 1 << 20;  // Layers without nodes pass their input on, so each can multiply its length.
  std::vector<Call> calls{{}};
  std::string result;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of("(),"), text.size());
    const std::string_view word = Trim(text.substr(0, end));
    const std::string_view mark = text.substr(end, 1);
    text.remove_prefix(end + mark.size());
    const bool is_operand = !word.empty() && mark != "(" && calls.back().WantsOperand();
    result += is_operand ? ResolveOperand(scope, word) : std::string(word);
    result += mark == "," ? ", " : mark;
    if (result.size() > kLongest)
      Fail("the input grows to more than {} characters when its layers are named", kLongest);
    if (mark == "(") calls.push_back({word});
    if (mark == ",") ++calls.back().argument;
    if (mark == ")" && calls.size() > 1) calls.pop_back();
  }
  return result;
}

}  // namespace

int32_t DimProduct(int64_t a, int64_t b) {
  if (a * b > kMaxDim) Fail("a dimension of {} x {} is over the limit of {}", a, b, kMaxDim);
  return static_cast<int32_t>(a * b);
}

Layer::Layer(const ConfigLine& line, XconfigScope& scope) : line_(line), scope_(scope), name_(line.GetName("name")) {}

const std::string& Layer::Input() {
  if (input_.empty()) {
    input_ = ResolveDescriptor(scope_, Text("input", "[-1]"));
    ParseDescriptor(input_);
  }
  return input_;
}

int32_t Layer::InputDim() { return DimOf(Input()); }

int32_t Layer::DimOf(const std::string& descriptor) const {
  int64_t dim = 0;
  for (const Expression& part : ParseDescriptor(descriptor)) {
    const Expression* leaf = &part;
    while (!leaf->args.empty()) leaf = &leaf->args.front();
    dim += leaf->kind == Expression::Kind::kConst ? leaf->dim : scope_.node_dims.at(leaf->name);
  }
  return DimProduct(dim, 1);
}

bool Layer::Has(std::string_view key) {
  known_keys_.emplace(key);
  const std::string* value = line_.Find(key);
  return value != nullptr && !value->empty();
}

int32_t Layer::Int(std::string_view key, int32_t fallback) {
  const int32_t value = Has(key) ? line_.GetAs<int32_t>(key) : fallback;
  if (value < -kMaxDim || value > kMaxDim) Fail("{}={} is out of range", key, value);
  return value;
}

int32_t Layer::Dim(std::string_view key, int32_t fallback) {
  const int32_t value = Int(key, -1);
  if (value == -1 && fallback != 0) return fallback;
  if (!Has(key)) Fail("the key '{}' is missing", key);
  if (value < 1) Fail("{}={}, but it must be at least 1", key, value);
  return value;
}

float Layer::Real(std::string_view key, float fallback) { return Has(key) ? line_.GetAs<float>(key) : fallback; }

bool Layer::Bool(std::string_view key, bool fallback) { return Has(key) ? line_.GetAs<bool>(key) : fallback; }

std::string Layer::Text(std::string_view key, std::string_view fallback) {
  return Has(key) ? line_.Get(key) : std::string(fallback);
}

std::string Layer::Pass(std::string_view keys) {
  std::string passed;
  for (const std::string_view item : SplitWords(keys)) {
    const std::vector<std::string_view> parts = Split(item, '=');
    const std::string value = Text(parts[0], parts.size() > 1 ? parts[1] : "");
    if (!value.empty()) passed += fmt::format(" {}={}", parts[0], value);
  }
  return passed;
}

void Layer::Add(const std::string& node, std::string_view component_type, const std::string& keys, int32_t output_dim,
                const std::string& input) {
  AddComponent(node, component_type, keys);
  AddNode(node, node, input.empty() ? output() : input, output_dim);
}

void Layer::AddSameDim(const std::string& node, std::string_view component_type, const std::string& keys) {
  const int32_t dim = OutputDim();
  Add(node, component_type, fmt::format("dim={}{}", dim, keys), dim);
}

void Layer::AddComponent(const std::string& component, std::string_view component_type, const std::string& keys) {
  AddLine(fmt::format("component name={} type={}Component {}", component, component_type, Trim(keys)));
}

void Layer::AddNode(const std::string& node, const std::string& component, const std::string& input, int32_t dim) {
  AddLine(fmt::format("component-node name={} component={} input={}", node, component, input));
  DefineNode(node, dim);
}

void Layer::AddRange(const std::string& node, const std::string& source, int32_t offset, int32_t dim) {
  AddLine(fmt::format("dim-range-node name={} input-node={} dim-offset={} dim={}", node, source, offset, dim));
  scope_.ranges.insert(node);
  DefineNode(node, dim);
}

void Layer::AddLine(const std::string& text, const std::string& in_reference) {
  scope_.result.network.push_back({text, line_.location()});
  scope_.result.reference.push_back({in_reference.empty() ? text : in_reference, line_.location()});
  if (in_init_) scope_.result.init.push_back({text, line_.location()});
}

void Layer::DefineNode(const std::string& node, int32_t dim) {
  scope_.node_dims[node] = dim;
  scope_.names[node] = node;
  output_ = node;
}

void Layer::Finish() {
  scope_.outputs.push_back(output());
  scope_.names[name_] = output();
  line_.AllowOnly(std::vector<std::string_view>(known_keys_.begin(), known_keys_.end()));
}

void AddLinearMap(Layer& layer, const std::string& node, std::string_view type, int32_t dim, const std::string& keys) {
  layer.Add(node, type, fmt::format("input-dim={} output-dim={}{}", layer.OutputDim(), dim, keys), dim);
}

std::string WithOptions(Layer& layer, std::string_view options_key, const std::string& keys) {
  std::string result = " " + layer.Text(options_key);
  const std::string options = result;
  for (const std::string_view pair : SplitWords(keys)) {
    if (options.find(fmt::format(" {}=", pair.substr(0, pair.find('=')))) == std::string::npos) {
      result += fmt::format(" {}", pair);
    }
  }
  return " " + std::string(Trim(result));
}

void AddBatchNorm(Layer& layer, const std::string& node, std::string_view word, const std::string& keys) {
  const int32_t dim = layer.OutputDim();
  AddBatchNormComponent(layer, node, word, dim, keys);
  layer.AddNode(node, node, layer.output(), dim);
}

void AddBatchNormComponent(Layer& layer, const std::string& component, std::string_view word, int32_t dim,
                           const std::string& keys) {
  if (word != "batchnorm" && word != "batchrenorm") {
    Fail("norm={}, but it must be batchnorm or batchrenorm", Printable(word));
  }
  layer.AddComponent(component, word == "batchnorm" ? "BatchNorm" : "BatchRenorm",
                     fmt::format("dim={}{} {}", dim, keys, layer.Text("norm-options")));
}

std::string Pair(std::string_view op, const std::string& a, const std::string& b) {
  return fmt::format("{}({}, {})", op, a, b);
}

std::string ConvolutionTrainingKeys(Layer& layer) {
  return layer.Pass(
      "max-change=0.75 param-stddev bias-stddev l2-regularize learning-rate-factor use-natural-gradient rank-in "
      "rank-out alpha-in alpha-out num-minibatches-history");
}

}  // namespace doppio::nnet3
