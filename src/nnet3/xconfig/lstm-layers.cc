// LSTM layers, with Kaldi's names for the nodes and its order of components.

#include "base/text.h"
#include "nnet3/xconfig/recurrence.h"

namespace doppio::nnet3 {
namespace {

void AddLstmCell(const Recurrence& s) {
  s.layer.AddComponent(s.Name("lstm_nonlin"), "LstmNonlinearity",
                       fmt::format("cell-dim={} use-dropout={}{}", s.cell, s.dropout,
                                   s.Options("lstm-nonlinearity-options", "max-change=0.75")));
}

// All gates in one product, and the cell in one component.
void FastLstm(const Recurrence& s) {
  constexpr std::string_view kOptions = "max-change=1.5";
  Layer& layer = s.layer;
  const bool projected = s.projection > 0;
  const std::string_view state = projected ? "cr_trunc" : "cm_trunc";
  const std::string_view fed_back = projected ? "r_trunc" : "m_trunc";
  s.AddAffine("W_all", layer.InputDim() + s.recurrent, 4 * s.cell, kOptions);
  AddLstmCell(s);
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

// A fast LSTM whose product goes through a bottleneck, with a normalized output.
void BottleneckLstm(const Recurrence& s) {
  Layer& layer = s.layer;
  const int32_t narrow = layer.Dim("bottleneck-dim");
  const int32_t gates = DimProduct(4, s.cell);
  const std::string options = layer.Text("ng-affine-options", "max-change=1.5");
  layer.AddComponent(s.Name("W_all_a"), "Linear",
                     fmt::format("input-dim={} output-dim={} {}{}", layer.InputDim() + s.cell, narrow, options,
                                 layer.Pass("orthonormal-constraint=1")));
  layer.AddComponent(s.Name("W_all_b"), "Linear",
                     fmt::format("input-dim={} output-dim={} {}{}", narrow, gates, options, s.l2));
  layer.AddComponent(s.Name("W_all_b_so"), "ScaleAndOffset", fmt::format("dim={} max-change=0.75", gates));
  AddLstmCell(s);
  s.AddTruncation("cm_trunc", 2 * s.cell);
  AddBatchNormComponent(layer, s.Name("m_batchnorm"), layer.Text("norm", "batchnorm"), s.cell);

  const std::string fed_back =
      fmt::format("IfDefined(Offset(Scale({}, {}), {}))", layer.Real("self-scale", 1), s.Name("m_trunc"), s.delay);
  s.AddNode("W_all_a", "W_all_a", Pair("Append", layer.Input(), fed_back), narrow);
  s.AddNode("W_all_b", "W_all_b", s.Name("W_all_a"), gates);
  s.AddNode("W_all_b_so", "W_all_b_so", s.Name("W_all_b"), gates);
  s.AddNode("lstm_nonlin", "lstm_nonlin", Pair("Append", s.Name("W_all_b_so"), s.Past("c_trunc")), 2 * s.cell);
  s.AddRange("m", "lstm_nonlin", s.cell, s.cell);
  s.AddNode("cm_trunc", "cm_trunc", s.Name("lstm_nonlin"), 2 * s.cell);
  s.AddRange("c_trunc", "cm_trunc", 0, s.cell);
  s.AddRange("m_trunc", "cm_trunc", s.cell, s.cell);
  s.AddNode("m_batchnorm", "m_batchnorm", s.Name("m"), s.cell);
}

void AddElementaryComponents(const Recurrence& s) {
  constexpr std::string_view kOptions = "max-change=0.75";
  Layer& layer = s.layer;
  for (const char gate : {'i', 'f', 'o', 'c'}) {
    s.AddAffine(fmt::format("W_{}.xr", gate), layer.InputDim() + s.recurrent, s.cell, kOptions);
    if (gate == 'c') break;
    s.AddPeephole(fmt::format("w_{}.c", gate), s.l2);
  }
  for (const char* gate : {"i", "f", "o"}) s.AddSquashing(gate, "Sigmoid", s.cell);
  for (const char* gate : {"g", "h"}) s.AddSquashing(gate, "Tanh", s.cell);
  const std::string per_frame = s.projection > 0 ? layer.Pass("dropout-per-frame=false") : "";
  if (s.dropout) {
    layer.AddComponent(s.Name("dropout"), "Dropout",
                       fmt::format("dim={}{}{}", s.cell, layer.Pass("dropout-proportion"), per_frame));
  }
  for (const char* product : {"c1", "c2", "m"}) s.AddProduct(product, s.cell);
  s.AddTruncation("c", s.cell);
  if (s.projection > 0) s.AddAffine("W_rp.m", s.cell, s.projection, kOptions);
  s.AddTruncation("r", s.recurrent);
}

// The same mathematics from elementary components.
void ElementaryLstm(const Recurrence& s) {
  AddElementaryComponents(s);
  const auto node = [&](std::string_view name, std::string_view component, const std::string& input) {
    return s.AddNode(name, component, input, s.cell);
  };
  const std::string input = Pair("Append", s.layer.Input(), s.Past("r_t"));
  const std::string cell = node("c_t", "c", Pair("Sum", s.Name("c1_t"), s.Name("c2_t")));
  for (const std::string gate : {"i", "f", "o"}) {
    const std::string from_input = node(gate + "1_t", "W_" + gate + ".xr", input);
    const std::string from_cell = node(gate + "2_t", "w_" + gate + ".c", gate == "o" ? cell : s.Past("c_t"));
    const std::string open = node(gate + (s.dropout ? "_t_predrop" : "_t"), gate, Pair("Sum", from_input, from_cell));
    if (s.dropout) node(gate + "_t", "dropout", open);
  }
  node("h_t", "h", cell);
  node("g_t", "g", node("g1_t", "W_c.xr", input));
  node("c1_t", "c1", Pair("Append", s.Name("f_t"), s.Past("c_t")));
  node("c2_t", "c2", Pair("Append", s.Name("i_t"), s.Name("g_t")));
  node("m_t", "m", Pair("Append", s.Name("o_t"), s.Name("h_t")));
  if (s.projection > 0) {
    s.AddNode("rp_t", "W_rp.m", s.Name("m_t"), s.projection);
    s.AddRange("r_t_preclip", "rp_t", 0, s.recurrent);
  }
  s.AddNode("r_t", "r", s.Name(s.projection > 0 ? "r_t_preclip" : "m_t"), s.recurrent);
  s.layer.SetOutput(s.Name(s.projection > 0 ? "rp_t" : "m_t"));
}

}  // namespace

// [fast-]lstm[p][-batchnorm|-batchrenorm]-layer, or lstmb-layer
bool ExpandLstmLayer(Layer& layer) {
  if (layer.type() == "lstmb-layer") {
    BottleneckLstm(Recurrence(layer, false));
    return true;
  }
  std::vector<std::string_view> words = Split(layer.type(), '-');
  const bool fast = words[0] == "fast";
  if (fast) words.erase(words.begin());
  if (words.size() < 2 || words.size() > 3 || words.back() != "layer") return false;
  if (words[0] != "lstm" && words[0] != "lstmp") return false;
  if (words.size() == 3 && words[1] != "batchnorm" && words[1] != "batchrenorm") return false;
  const bool projected = words[0] == "lstmp";
  Recurrence lstm(layer, projected);
  lstm.dropout = projected && layer.Real("dropout-proportion", -1) != -1;
  (fast ? FastLstm : ElementaryLstm)(lstm);
  if (words.size() == 3) {
    const std::string node =
        fmt::format("{}.{}{}_{}", layer.name(), projected ? "rp" : "m", fast ? "" : "_t", words[1]);
    AddBatchNorm(layer, node, words[1]);
  }
  return true;
}

std::vector<std::string_view> LstmLayerTypes() {
  return {"lstm-layer", "lstmp-layer", "fast-lstm-layer", "fast-lstmp-layer", "fast-lstmp-batchnorm-layer",
          "lstmb-layer"};
}

}  // namespace doppio::nnet3
