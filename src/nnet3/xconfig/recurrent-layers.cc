// LSTM layers, with Kaldi's names for the nodes and its order of components.

#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "nnet3/xconfig/layer.h"

namespace doppio::nnet3 {
namespace {

// The keys that all kinds share.
struct Lstm {
  Lstm(Layer& lstm_layer, bool projected)
      : layer(lstm_layer), cell(layer.Dim("cell-dim")), delay(layer.Int("delay", -1)), recurrent(cell) {
    if (delay == 0) Fail("delay=0 would make each frame depend on itself");
    const float decay_time = layer.Real("decay-time", -1);
    const auto interval = static_cast<float>(std::abs(delay));
    if (decay_time >= 0 && decay_time <= interval) Fail("decay-time={} must be above the delay", decay_time);
    truncation =
        layer.Pass("clipping-threshold=30 zeroing-threshold=15 zeroing-interval=20") +
        fmt::format(" recurrence-interval={} scale={}", interval, decay_time < 0 ? 1 : 1 - interval / decay_time);
    l2 = layer.Pass("l2-regularize");
    if (!projected) return;
    recurrent = layer.Dim("recurrent-projection-dim", std::max(cell / 4, 1));
    const int32_t other = layer.Int("non-recurrent-projection-dim", -1);
    projection = recurrent + (other < 0 ? recurrent : other);
    if (projection > cell) Fail("the projections add up to {}, which is more than cell-dim={}", projection, cell);
    dropout = layer.Real("dropout-proportion", -1) != -1;
  }

  std::string Name(std::string_view part) const { return fmt::format("{}.{}", layer.name(), part); }
  std::string Past(std::string_view part) const { return fmt::format("IfDefined(Offset({}, {}))", Name(part), delay); }

  void AddAffine(std::string_view part, int32_t from, int32_t to, std::string_view default_options) const {
    layer.AddComponent(
        Name(part), "NaturalGradientAffine",
        fmt::format("input-dim={} output-dim={} {}{}", from, to, layer.Text("ng-affine-options", default_options), l2));
  }
  void AddTruncation(std::string_view part, int32_t dim) const {
    layer.AddComponent(Name(part), "BackpropTruncation", fmt::format("dim={}{}", dim, truncation));
  }
  void AddNode(std::string_view node, std::string_view component, const std::string& input, int32_t dim) const {
    layer.AddNode(Name(node), Name(component), input, dim);
  }
  void AddRange(std::string_view node, std::string_view source, int32_t offset, int32_t dim) const {
    layer.AddRange(Name(node), Name(source), offset, dim);
  }

  Layer& layer;
  int32_t cell;
  int32_t delay;
  int32_t recurrent;       // The dimension that is fed back.
  int32_t projection = 0;  // The dimension of the output, if it is projected.
  bool dropout = false;
  std::string truncation;
  std::string l2;
};

// All gates in one product, and the cell in one component.
void FastLstm(const Lstm& s) {
  constexpr std::string_view kOptions = "max-change=1.5";
  Layer& layer = s.layer;
  const bool projected = s.projection > 0;
  const std::string_view state = projected ? "cr_trunc" : "cm_trunc";
  const std::string_view fed_back = projected ? "r_trunc" : "m_trunc";
  s.AddAffine("W_all", layer.InputDim() + s.recurrent, 4 * s.cell, kOptions);
  layer.AddComponent(s.Name("lstm_nonlin"), "LstmNonlinearity",
                     fmt::format("cell-dim={} use-dropout={} {}{}", s.cell, s.dropout,
                                 layer.Text("lstm-nonlinearity-options", "max-change=0.75"), s.l2));
  s.AddTruncation(state, s.cell + s.recurrent);
  if (s.dropout) {
    layer.AddComponent(s.Name("dropout_mask"), "DropoutMask", "output-dim=3" + layer.Pass("dropout-proportion"));
  }
  if (projected) s.AddAffine("W_rp", s.cell, s.projection, kOptions);

  s.AddNode("W_all", "W_all", fmt::format("Append({}, {})", layer.Input(), s.Past(fed_back)), 4 * s.cell);
  if (s.dropout) s.AddNode("dropout_mask", "dropout_mask", s.Name("dropout_mask"), 3);
  s.AddNode("lstm_nonlin", "lstm_nonlin",
            fmt::format("Append({}, {}{})", s.Name("W_all"), s.Past("c_trunc"),
                        s.dropout ? ", " + s.Name("dropout_mask") : ""),
            2 * s.cell);
  if (projected) s.AddRange("c", "lstm_nonlin", 0, s.cell);
  s.AddRange("m", "lstm_nonlin", s.cell, s.cell);
  if (projected) {
    s.AddNode("rp", "W_rp", s.Name("m"), s.projection);
    s.AddRange("r", "rp", 0, s.recurrent);
  }
  s.AddNode(state, state, projected ? fmt::format("Append({}, {})", s.Name("c"), s.Name("r")) : s.Name("lstm_nonlin"),
            s.cell + s.recurrent);
  s.AddRange("c_trunc", state, 0, s.cell);
  s.AddRange(fed_back, state, s.cell, s.recurrent);
  layer.SetOutput(s.Name(projected ? "rp" : "m"));
}

void AddElementaryComponents(const Lstm& s) {
  constexpr std::string_view kOptions = "max-change=0.75";
  Layer& layer = s.layer;
  std::string peephole = layer.Text("ng-per-element-scale-options", kOptions);
  if (peephole.find("param-mean") == std::string::npos && peephole.find("param-stddev") == std::string::npos) {
    peephole += " param-mean=0 param-stddev=1";
  }
  for (const char gate : {'i', 'f', 'o', 'c'}) {
    s.AddAffine(fmt::format("W_{}.xr", gate), layer.InputDim() + s.recurrent, s.cell, kOptions);
    if (gate == 'c') break;
    layer.AddComponent(s.Name(fmt::format("w_{}.c", gate)), "NaturalGradientPerElementScale",
                       fmt::format("dim={} {}{}", s.cell, peephole, s.l2));
  }
  const std::string squashing =
      fmt::format("dim={} self-repair-scale={}", s.cell, layer.Real("self-repair-scale-nonlinearity", 1e-5F));
  for (const char* gate : {"i", "f", "o"}) layer.AddComponent(s.Name(gate), "Sigmoid", squashing);
  for (const char* gate : {"g", "h"}) layer.AddComponent(s.Name(gate), "Tanh", squashing);
  const std::string per_frame = s.projection > 0 ? layer.Pass("dropout-per-frame=false") : "";
  if (s.dropout) {
    layer.AddComponent(s.Name("dropout"), "Dropout",
                       fmt::format("dim={}{}{}", s.cell, layer.Pass("dropout-proportion"), per_frame));
  }
  for (const char* product : {"c1", "c2", "m"}) {
    layer.AddComponent(s.Name(product), "ElementwiseProduct",
                       fmt::format("input-dim={} output-dim={}", 2 * s.cell, s.cell));
  }
  s.AddTruncation("c", s.cell);
  if (s.projection > 0) s.AddAffine("W_rp.m", s.cell, s.projection, kOptions);
  s.AddTruncation("r", s.recurrent);
}

// The same mathematics from elementary components.
void ElementaryLstm(const Lstm& s) {
  AddElementaryComponents(s);
  const auto node = [&](std::string_view name, std::string_view component, const std::string& input) {
    s.AddNode(name, component, input, s.cell);
    return s.Name(name);
  };
  const auto pair = [](std::string_view op, const std::string& a, const std::string& b) {
    return fmt::format("{}({}, {})", op, a, b);
  };
  const std::string input = pair("Append", s.layer.Input(), s.Past("r_t"));
  const std::string cell = node("c_t", "c", pair("Sum", s.Name("c1_t"), s.Name("c2_t")));
  for (const std::string gate : {"i", "f", "o"}) {
    const std::string from_input = node(gate + "1_t", "W_" + gate + ".xr", input);
    const std::string from_cell = node(gate + "2_t", "w_" + gate + ".c", gate == "o" ? cell : s.Past("c_t"));
    const std::string open = node(gate + (s.dropout ? "_t_predrop" : "_t"), gate, pair("Sum", from_input, from_cell));
    if (s.dropout) node(gate + "_t", "dropout", open);
  }
  node("h_t", "h", cell);
  node("g_t", "g", node("g1_t", "W_c.xr", input));
  node("c1_t", "c1", pair("Append", s.Name("f_t"), s.Past("c_t")));
  node("c2_t", "c2", pair("Append", s.Name("i_t"), s.Name("g_t")));
  node("m_t", "m", pair("Append", s.Name("o_t"), s.Name("h_t")));
  if (s.projection > 0) {
    s.AddNode("rp_t", "W_rp.m", s.Name("m_t"), s.projection);
    s.AddRange("r_t_preclip", "rp_t", 0, s.recurrent);
  }
  s.AddNode("r_t", "r", s.Name(s.projection > 0 ? "r_t_preclip" : "m_t"), s.recurrent);
  s.layer.SetOutput(s.Name(s.projection > 0 ? "rp_t" : "m_t"));
}

}  // namespace

// [fast-]lstm[p][-batchnorm|-batchrenorm]-layer
bool ExpandRecurrentLayer(Layer& layer) {
  std::vector<std::string_view> words = Split(layer.type(), '-');
  const bool fast = words[0] == "fast";
  if (fast) words.erase(words.begin());
  if (words.size() < 2 || words.size() > 3 || words.back() != "layer") return false;
  if (words[0] != "lstm" && words[0] != "lstmp") return false;
  if (words.size() == 3 && words[1] != "batchnorm" && words[1] != "batchrenorm") return false;
  const bool projected = words[0] == "lstmp";
  (fast ? FastLstm : ElementaryLstm)(Lstm(layer, projected));
  if (words.size() == 3) {
    const std::string node =
        fmt::format("{}.{}{}_{}", layer.name(), projected ? "rp" : "m", fast ? "" : "_t", words[1]);
    AddBatchNorm(layer, node, words[1]);
  }
  return true;
}

std::vector<std::string_view> RecurrentLayerTypes() {
  return {"lstm-layer", "lstmp-layer", "fast-lstm-layer", "fast-lstmp-layer", "fast-lstmp-batchnorm-layer"};
}

}  // namespace doppio::nnet3
