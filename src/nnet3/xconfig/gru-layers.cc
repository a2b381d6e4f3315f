// GRU layers, with Kaldi's names for the nodes and its order of components. With x the input, c the cell, s the part of
// the output y that is fed back, and a prime for the delayed value:
//
//   update gate   z = sigmoid(W_z [x, s'])
//   reset gate    r = sigmoid(W_r [x, s'])    h = tanh(W_h [x, r s'])    y = W_y c        in gru (y = c) and pgru
//   output gate   o = sigmoid(W_o [x, s'])    h = tanh(W_h x + w c')     y = W_y (o c)    in opgru
//   cell          c = (1 - z) h + z c'
//
// The "norm" kinds normalize s frame by frame and y over the minibatch, and may have dropout on the gates.

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "nnet3/xconfig/recurrence.h"

namespace doppio::nnet3 {
namespace {

constexpr std::string_view kGruOptions = "max-change=0.75";

struct Gru : Recurrence {
  struct Gate {
    std::string name;
    int32_t dim;
  };

  Gru(Layer& gru_layer, std::string_view kind, bool is_fast, bool is_normalized)
      : Recurrence(gru_layer, kind != "gru"), fast(is_fast), normalized(is_normalized), output_gate(kind == "opgru") {
    dropout = normalized && layer.Real("dropout-proportion", -1) != -1;
    if (projection > 0 && !output_gate && fast && recurrent == cell) {
      Fail("recurrent-projection-dim must be below cell-dim={}", cell);
    }
    if (normalized) layer.Has("dropout-per-frame");
    layer.Has("ng-per-element-scale-options");  // Kaldi takes it for the kinds without a peephole too.
  }

  std::array<Gate, 2> Gates() const { return {{{"z", cell}, output_gate ? Gate{"o", cell} : Gate{"r", recurrent}}}; }
  std::string WeightsOf(const Gate& gate) const {
    return fast ? fmt::format("W_{}.{}", gate.name, projection > 0 ? "xs" : "xh") : "W_z.xs_" + gate.name;
  }
  std::string DropoutOf(const Gate& gate) const { return output_gate ? "dropout" : "dropout_" + gate.name; }

  bool fast;
  bool normalized;
  bool output_gate;
};

void AddGateWeights(const Gru& s) {
  for (const Gru::Gate& gate : s.Gates()) {
    s.AddAffine(s.WeightsOf(gate), s.layer.InputDim() + s.recurrent, gate.dim, kGruOptions);
  }
}

void AddGateDropout(const Gru& s) {
  if (!s.dropout) return;
  for (const Gru::Gate& gate : s.Gates()) {
    s.layer.AddComponent(s.Name(s.DropoutOf(gate)), "Dropout",
                         fmt::format("dim={}{}", gate.dim, s.layer.Pass("dropout-proportion dropout-per-frame=true")));
    if (s.output_gate) break;  // Its gates are equally wide, and share one.
  }
}

void AddGateNodes(const Gru& s) {
  const std::string input = fmt::format("Append({}, {})", s.layer.Input(), s.Past("s_t"));
  for (const Gru::Gate& gate : s.Gates()) {
    const std::string sum = s.AddNode(gate.name + "_t_pre", s.WeightsOf(gate), input, gate.dim);
    const std::string before_dropout = gate.name + (s.fast ? "_t_predrop" : "_predrop_t");
    const std::string open = s.AddNode(s.dropout ? before_dropout : gate.name + "_t", gate.name, sum, gate.dim);
    if (s.dropout) s.AddNode(gate.name + "_t", s.DropoutOf(gate), open, gate.dim);
  }
}

void AddOutputNorm(const Gru& s) {
  AddBatchNormComponent(s.layer, s.Name("batchnorm"), s.layer.Text("norm", "batchnorm"), s.projection);
}

void AddStateNorm(const Gru& s) {
  s.layer.AddComponent(s.Name("renorm"), "Normalize", fmt::format("dim={}", s.recurrent));
}

void FastGruProjection(const Gru& s) {
  std::string cell = s.Name("c_t");
  if (s.output_gate) {
    s.AddProduct("cdoto", s.cell);
    cell = s.AddNode("cdoto", "cdoto", fmt::format("Append({}, {})", cell, s.Name("o_t")), s.cell);
  }
  const std::string_view weights = s.output_gate ? "W_y.cdoto" : "W_y.c";
  const std::string_view projected = s.normalized ? "y_t_tmp" : "y_t";
  s.AddAffine(weights, s.cell, s.projection, kGruOptions);
  s.AddNode(projected, weights, cell, s.projection);
  if (s.normalized) AddStateNorm(s);
  s.AddTruncation("s_r", s.recurrent);
  std::string state = s.AddRange(s.output_gate && !s.normalized ? "s_t_preclip" : "s_t_pre", projected, 0, s.recurrent);
  if (s.normalized) state = s.AddNode("s_t_renorm", "renorm", state, s.recurrent);
  s.AddNode("s_t", "s_r", state, s.recurrent);
  if (!s.normalized) return;
  AddOutputNorm(s);
  s.AddNode("y_t", "batchnorm", s.Name(projected), s.projection);
}

// One component computes h and c.
void FastGru(const Gru& s) {
  Layer& layer = s.layer;
  const bool projected = s.projection > 0;
  AddGateWeights(s);
  s.AddAffine("W_hpart.x", layer.InputDim(), s.cell, kGruOptions);
  for (const Gru::Gate& gate : s.Gates()) s.AddSquashing(gate.name, "Sigmoid", gate.dim);
  AddGateDropout(s);
  AddGateNodes(s);

  std::vector<std::string> inputs{s.Name("z_t")};
  if (!s.output_gate) inputs.push_back(s.Name("r_t"));
  inputs.push_back(s.AddNode("hpart_t", "W_hpart.x", layer.Input(), s.cell));
  if (projected) inputs.push_back(s.Past("c_t"));
  if (!s.output_gate) inputs.push_back(s.Past("s_t"));
  const std::string reset_dim = projected && !s.output_gate ? fmt::format(" recurrent-dim={}", s.recurrent) : "";
  layer.AddComponent(
      s.Name("gru_nonlin"), s.output_gate ? "OutputGruNonlinearity" : "GruNonlinearity",
      fmt::format("cell-dim={}{}{}", s.cell, reset_dim, s.Options("gru-nonlinearity-options", kGruOptions)));
  s.AddNode("gru_nonlin_t", "gru_nonlin", fmt::format("Append({})", Join(inputs, ", ")), 2 * s.cell);
  const std::string cell = s.AddRange(projected ? "c_t" : "y_t", "gru_nonlin_t", s.cell, s.cell);
  if (projected) {
    FastGruProjection(s);
  } else {
    s.AddTruncation("s_r", s.cell);
    s.AddNode("s_t", "s_r", cell, s.cell);
  }
  layer.SetOutput(s.Name("y_t"));
}

void AddElementaryGruComponents(const Gru& s) {
  AddGateWeights(s);
  s.AddAffine("W_h.UW", s.layer.InputDim() + (s.output_gate ? 0 : s.recurrent), s.cell, kGruOptions);
  if (s.output_gate) s.AddPeephole("W_h.UW_elementwise", "");  // Without weight decay, as in Kaldi.
  if (!s.output_gate) AddGateDropout(s);
  for (const Gru::Gate& gate : s.Gates()) s.AddSquashing(gate.name, "Sigmoid", gate.dim);
  s.AddSquashing("h", "Tanh", s.cell);
  s.AddProduct(s.output_gate ? "o1" : "h1", s.Gates()[1].dim);
  for (const char* product : {"y1", "y2"}) s.AddProduct(product, s.cell);
  s.layer.AddComponent(s.Name("y"), "NoOp", fmt::format("dim={}", s.cell));
  if (s.output_gate) AddGateDropout(s);
  if (s.projection > 0) s.AddAffine("W_s.ys", s.cell, s.projection, kGruOptions);
  s.AddTruncation("s_r", s.recurrent);
  if (!s.normalized) return;
  AddOutputNorm(s);
  AddStateNorm(s);
}

void ElementaryGruProjection(const Gru& s, const std::string& cell) {
  const std::string_view projected = s.normalized ? "sn_nobatchnorm_t" : "sn_t";
  s.AddNode(projected, "W_s.ys", cell, s.projection);
  if (s.normalized && s.output_gate) s.AddNode("sn_t", "batchnorm", s.Name(projected), s.projection);
  std::string state = s.AddRange("s_t_preclip", projected, 0, s.recurrent);
  if (s.normalized && !s.output_gate) s.AddNode("sn_t", "batchnorm", s.Name(projected), s.projection);
  if (s.normalized)
    state = s.AddNode(s.output_gate ? "s_t_preclip_renorm" : "s_renorm_t", "renorm", state, s.recurrent);
  s.AddNode("s_t", "s_r", state, s.recurrent);
  s.layer.SetOutput(s.Name("sn_t"));
}

// The same mathematics from elementary components. The node y_t is the cell.
void ElementaryGru(const Gru& s) {
  AddElementaryGruComponents(s);
  AddGateNodes(s);
  const auto node = [&](std::string_view name, std::string_view component, const std::string& input) {
    return s.AddNode(name, component, input, s.cell);
  };
  const std::string past_cell = s.Past(s.projection > 0 ? "y_t" : "s_t");
  std::string sum;
  if (s.output_gate) {
    const std::string from_input = node("h_t_pre", "W_h.UW", s.layer.Input());
    sum = Pair("Sum", from_input, node("h_t_pre2", "W_h.UW_elementwise", past_cell));
  } else {
    const std::string reset = s.AddNode("h1_t", "h1", Pair("Append", s.Name("r_t"), s.Past("s_t")), s.recurrent);
    sum = node("h_t_pre", "W_h.UW", Pair("Append", s.layer.Input(), reset));
  }
  const std::string complement = fmt::format("Sum(Scale(-1, {}), Const(1, {}))", s.Name("z_t"), s.cell);
  const std::string fresh = node("y1_t", "y1", Pair("Append", node("h_t", "h", sum), complement));
  const std::string kept = node("y2_t", "y2", Pair("Append", past_cell, s.Name("z_t")));
  std::string cell = node("y_t", "y", Pair("Sum", fresh, kept));
  if (s.output_gate) cell = node("y_o_t", "o1", Pair("Append", s.Name("o_t"), cell));
  if (s.projection > 0) return ElementaryGruProjection(s, cell);
  node("s_t", "s_r", cell);
}

}  // namespace

bool ExpandGruLayer(Layer& layer) {
  const std::vector<std::string_view> types = GruLayerTypes();
  if (std::find(types.begin(), types.end(), layer.type()) == types.end()) return false;
  const std::vector<std::string_view> words = Split(layer.type(), '-');
  const Gru gru(layer, words[words.size() - 2], words[0] == "fast", layer.type().find("norm-") != std::string::npos);
  (gru.fast ? FastGru : ElementaryGru)(gru);
  return true;
}

std::vector<std::string_view> GruLayerTypes() {
  return {"gru-layer",      "pgru-layer",      "opgru-layer",      "norm-pgru-layer",      "norm-opgru-layer",
          "fast-gru-layer", "fast-pgru-layer", "fast-opgru-layer", "fast-norm-pgru-layer", "fast-norm-opgru-layer"};
}

}  // namespace doppio::nnet3
