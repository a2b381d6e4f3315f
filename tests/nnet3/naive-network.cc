#include "nnet3/naive-network.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "base/text.h"

namespace doppio::testing {
namespace {

using Expr = NaiveExpression;

constexpr double kScale = -0.5;
constexpr double kConstant = 0.25;

Expr Op(std::string op, std::vector<Expr> args, int32_t number = 0, int32_t x_offset = 0) {
  return {std::move(op), 0, number, x_offset, std::move(args)};
}

class Generator {
 public:
  Generator(int32_t seed, bool any_lengths) : random_(seed), any_lengths_(any_lengths) {
    network_.dim = seed % 4 == 0 ? 48 : 3;  // Wide pieces become views, and narrow ones copies.
    network_.nodes.push_back({"input"});
  }

  NaiveNetwork Generate() {
    for (int32_t blocks = random_.Integer(2, 4); blocks > 0; --blocks) {
      const int32_t choice = random_.Integer(0, 5);
      if (choice <= 1) AddTdnn();
      if (choice == 2) Add({random_.Chance(0.5) ? "Tanh" : "NoOp", {Part(2)}});
      if (choice == 3) AddRecurrence();
      if (choice >= 4) AddNormBlock();
    }
    Add({"output", {random_.Chance(0.5) ? Last() : Op("Sum", {Last(), Part(1)})}});
    return network_;
  }

 private:
  int32_t Size() const { return static_cast<int32_t>(network_.nodes.size()); }
  Expr Last() const { return {"", Size() - 1}; }

  void Add(NaiveNode node) {
    if (node.component == 0) node.component = Size();
    network_.nodes.push_back(std::move(node));
  }

  Expr Map(int32_t depth) {
    const int32_t choice = depth == 0 ? 0 : random_.Integer(0, 11);
    if (choice <= 2) return random_.Chance(0.6) ? Last() : Expr{"", random_.Integer(0, Size() - 1)};
    const Expr inner = Map(depth - 1);
    if (choice <= 6) return Op("Offset", {inner}, random_.Integer(-2, 2));
    if (choice == 7) return Op("Round", {inner}, random_.Integer(2, 3));
    if (choice == 8) return Op("Switch", {inner, Map(depth - 1)});
    if (choice == 9) return Op("t", {inner}, random_.Integer(0, 2));
    return Op(choice == 10 ? "x" : "Scale", {inner});
  }

  Expr Part(int32_t depth) {
    const int32_t choice = depth == 0 ? 0 : random_.Integer(0, 10);
    if (choice <= 3) return Map(2);
    if (choice <= 5) return Op("Sum", {Part(depth - 1), Part(depth - 1)});
    if (choice == 6) return Op("Sum", {Map(1), {"Const"}});
    const Expr far{"Offset", 0, random_.Integer(-14, 14), random_.Chance(0.2) ? 1 : 0, {Map(1)}};
    if (choice == 7 || any_lengths_) return Op("Sum", {Map(1), Op("IfDefined", {far})});
    if (choice == 8) return Op("Failover", {far, Part(depth - 1)});
    return Op("Sum", {Last(), Op("Offset", {Op("IfDefined", {Op("Sum", {far, Map(1)})})}, 1)});
  }

  void AddTdnn() {
    const std::vector<std::vector<int32_t>> offsets{{0}, {-1, 0}, {0, 1}, {-3, 0, 1}, {2, -2}};
    NaiveNode node{"Tdnn", {Part(random_.Integer(0, 2))}, offsets[random_.Integer(0, 4)]};
    if (random_.Chance(0.3)) node.parts.push_back(Part(1));
    for (const NaiveNode& earlier : network_.nodes) {
      const bool fits =
          earlier.type == "Tdnn" && earlier.offsets == node.offsets && earlier.parts.size() == node.parts.size();
      if (fits) node.component = earlier.component;
    }
    Add(node);
  }

  // The input's own frame keeps the recurrence finite.
  void AddRecurrence() {
    const Expr state = Op("Offset", {{"", Size() + 1}}, std::vector{-3, -1, -1, 1, 2}[random_.Integer(0, 4)]);
    const Expr first =
        random_.Chance(0.3) && !any_lengths_ ? Op("Failover", {state, Last()}) : Op("IfDefined", {state});
    Add({"Tdnn", {Op("Sum", {Last(), {"", 0}}), first}});
    Add({"Tanh", {Last()}});
  }

  void AddNormBlock() {
    const Expr bypass = Map(1);
    AddTdnn();
    if (random_.Chance(0.7)) Add({"RectifiedLinear", {Last()}});
    Add({"BatchNorm", {Last()}});
    if (random_.Chance(0.7)) Add({"NoOp", {Op("Sum", {Op("Scale", {bypass}), Last()})}});
  }

  Random random_;
  bool any_lengths_;
  NaiveNetwork network_;
};

std::string Text(const Expr& e, int32_t dim) {
  std::vector<std::string> args;
  for (const Expr& arg : e.args) args.push_back(Text(arg, dim));
  if (e.op.empty()) return e.node == 0 ? "input" : fmt::format("n{}", e.node);
  if (e.op == "Const") return fmt::format("Const({}, {})", kConstant, dim);
  if (e.op == "Scale") return fmt::format("Scale({}, {})", kScale, args[0]);
  if (e.op == "Offset") return fmt::format("Offset({}, {}, {})", args[0], e.number, e.x_offset);
  if (e.op == "Round") return fmt::format("Round({}, {})", args[0], e.number);
  if (e.op == "t" || e.op == "x") return fmt::format("ReplaceIndex({}, {}, {})", args[0], e.op, e.number);
  return fmt::format("{}({})", e.op, Join(args, ", "));
}

int32_t Modulo(int32_t t, int32_t k) { return (t % k + k) % k; }

}  // namespace

NaiveNetwork NaiveNetwork::Generate(int32_t seed, bool any_lengths) { return Generator(seed, any_lengths).Generate(); }

std::string NaiveNetwork::Config() const {
  std::string config = fmt::format("input-node name=input dim={}\n", dim);
  for (int32_t i = 1; i < std::ssize(nodes); ++i) {
    const NaiveNode& node = nodes[i];
    std::vector<std::string> parts;
    for (const Expr& part : node.parts) parts.push_back(Text(part, dim));
    const std::string input = fmt::format("input=Append({})\n", Join(parts, ", "));
    if (node.type == "output") return config.append("output-node name=output ").append(input);
    const std::string keys = node.type == "Tdnn"
                                 ? fmt::format("input-dim={} output-dim={} time-offsets={} bias-stddev=0.3",
                                               dim * parts.size(), dim, Join(node.offsets, ","))
                                 : fmt::format("dim={}{}", dim, node.type == "BatchNorm" ? " epsilon=0.125" : "");
    if (node.component == i) config += fmt::format("component name=n{} type={}Component {}\n", i, node.type, keys);
    config += fmt::format("component-node name=n{} component=n{} {}", i, node.component, input);
  }
  return config;
}

NaiveInterpreter::NaiveInterpreter(const NaiveNetwork& network, DoubleVector parameters, DoubleMatrix input,
                                   int32_t first_t, std::vector<int32_t> last_inputs)
    : network_(network),
      parameters_(std::move(parameters)),
      input_(std::move(input)),
      first_t_(first_t),
      last_inputs_(std::move(last_inputs)) {
  size_t start = 0;
  for (int32_t i = 0; i < std::ssize(network.nodes); ++i) {
    const NaiveNode& node = network.nodes[i];
    if (node.type != "Tdnn" || node.component != i) continue;
    parameter_starts_[i] = start;
    start += network.dim * (network.dim * node.parts.size() * node.offsets.size() + 1);
  }
}

// Returns whether the expression is computable. If it is, `terms` may be given, and gets its terms.
bool NaiveInterpreter::Collect(const Expr& e, int32_t n, int32_t t, int32_t x, double scale, std::vector<Term>* terms) {
  if (e.op.empty() || e.op == "Const") {
    if (terms != nullptr)
      terms->push_back(e.op.empty() ? Term{{e.node, x, t, n}, scale} : Term{{-1, 0, 0, 0}, scale * kConstant});
    return !e.op.empty() || Computable(e.node, n, t, x);
  }
  const auto arg = [&](size_t i, std::vector<Term>* out) { return Collect(e.args[i], n, t, x, scale, out); };
  if (e.op == "Sum") return arg(0, terms) && arg(1, terms);
  if (e.op == "Switch") return arg(Modulo(t, 2), terms);
  if (e.op == "IfDefined") return terms == nullptr || !arg(0, nullptr) || arg(0, terms);
  if (e.op == "Failover")
    return terms == nullptr ? arg(1, nullptr) || arg(0, nullptr) : arg(arg(0, nullptr) ? 0 : 1, terms);
  if (e.op == "Scale") scale *= kScale;
  if (e.op == "Offset") std::tie(t, x) = std::pair(t + e.number, x + e.x_offset);
  if (e.op == "Round") t -= Modulo(t, e.number);
  if (e.op == "t") t = e.number;
  if (e.op == "x") x = e.number;
  return arg(0, terms);
}

bool NaiveInterpreter::Computable(int32_t node, int32_t n, int32_t t, int32_t x) {
  if (node == 0) return x == 0 && t >= first_t_ && t <= last_inputs_[n];
  const Key key{node, x, t, n};
  if (computable_.contains(key)) return computable_[key];
  bool computable = true;
  for (const int32_t offset : network_.nodes[node].offsets) {
    for (const Expr& part : network_.nodes[node].parts)
      computable = computable && Collect(part, n, t + offset, x, 1, nullptr);
  }
  return computable_[key] = computable;
}

void NaiveInterpreter::Need(const Key& key) {
  const auto [node, x, t, n] = key;
  if (node < 0 || !needed_.insert(key).second) return;
  std::vector<Term> terms;
  for (const int32_t offset : network_.nodes[node].offsets) {
    for (const Expr& part : network_.nodes[node].parts) Collect(part, n, t + offset, x, 1, &terms);
  }
  for (const Term& term : terms) Need(term.source);
}

DoubleVector NaiveInterpreter::Input(const Key& key) {
  const auto [node, x, t, n] = key;
  DoubleVector input;
  for (const int32_t offset : network_.nodes[node].offsets) {
    for (const Expr& part : network_.nodes[node].parts) {
      std::vector<Term> terms;
      Collect(part, n, t + offset, x, 1, &terms);
      DoubleVector sum(network_.dim);
      for (const Term& term : terms) {
        const DoubleVector value = std::get<0>(term.source) < 0 ? DoubleVector(sum.size(), 1) : Value(term.source);
        for (size_t c = 0; c < sum.size(); ++c) sum[c] += term.scale * value[c];
      }
      input.insert(input.end(), sum.begin(), sum.end());
    }
  }
  return input;
}

void NaiveInterpreter::Normalize(int32_t node, int32_t x) {
  std::map<Key, DoubleVector> rows;
  for (const Key& key : needed_) {
    if (std::get<0>(key) == node && std::get<1>(key) == x) rows[key] = Input(key);
  }
  for (int32_t c = 0; c < network_.dim; ++c) {
    double mean = 0;
    double square = 0;
    for (const auto& [key, row] : rows) {
      mean += row[c] / static_cast<double>(rows.size());
      square += row[c] * row[c] / static_cast<double>(rows.size());
    }
    for (auto& [key, row] : rows) row[c] = (row[c] - mean) / std::sqrt(square - mean * mean + 0.125);
  }
  values_.merge(rows);
}

const DoubleVector& NaiveInterpreter::Value(const Key& key) {
  const auto [index, x, t, n] = key;
  const NaiveNode& node = network_.nodes[index];
  if (node.type == "BatchNorm" && !values_.contains(key)) Normalize(index, x);
  if (values_.contains(key)) return values_[key];
  if (index == 0) {
    const auto row = input_.Row((t - first_t_) * static_cast<int32_t>(last_inputs_.size()) + n);
    return values_[key] = DoubleVector(row.begin(), row.end());
  }
  DoubleVector value = Input(key);
  for (double& v : value) {
    if (node.type == "Tanh") v = std::tanh(v);
    if (node.type == "RectifiedLinear") v = std::max(v, 0.0);
  }
  if (node.type != "Tdnn") return values_[key] = value;
  const double* weights = &parameters_[parameter_starts_[node.component]];
  const double* bias = weights + value.size() * network_.dim;
  DoubleVector out(bias, bias + network_.dim);
  const double* in = value.data();
  for (double& sum : out) {
    for (size_t c = 0, size = value.size(); c < size; ++c) sum += *weights++ * in[c];
  }
  return values_[key] = out;
}

DoubleMatrix NaiveInterpreter::Output(const std::vector<int32_t>& times, const std::vector<int32_t>& last_outputs) {
  const auto sequences = static_cast<int32_t>(last_outputs.size());
  std::map<int32_t, Key> rows;
  for (int32_t f = 0; f < std::ssize(times); ++f) {
    for (int32_t n = 0; n < sequences; ++n) {
      if (times[f] <= last_outputs[n]) Need(rows[f * sequences + n] = {network_.nodes.size() - 1, 0, times[f], n});
    }
  }
  DoubleMatrix output(static_cast<int32_t>(times.size()) * sequences, network_.dim);
  for (const auto& [row, key] : rows) std::copy_n(Value(key).begin(), network_.dim, output.Row(row).begin());
  return output;
}

std::vector<int32_t> NaiveInterpreter::Needed(int32_t node) const {
  std::set<int32_t> times;
  for (const auto& [index, x, t, n] : needed_) {
    if (index == node && x == 0) times.insert(t);
  }
  return {times.begin(), times.end()};
}

}  // namespace doppio::testing
