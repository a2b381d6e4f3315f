#include "support/recurrent.h"

#include <fmt/core.h>

#include "support/networks.h"

namespace doppio::testing {
namespace {

// Collects lines in which '$' stands for the layer's name, '@' for its input and '~x' for node x at the delay.
class Lines {
 public:
  explicit Lines(const RecurrentLayer& layer) : layer_(layer) {}

  void Add(std::string_view name, const std::string& type, std::string_view input) {
    text_ += Layer(name, type, input);
  }
  void Affine(std::string_view name, int32_t in, int32_t out, std::string_view input) {
    Add(name, fmt::format("NaturalGradientAffine input-dim={} output-dim={} max-change=1.5 bias-stddev=0.3", in, out),
        input);
  }
  void Range(std::string_view name, std::string_view source, int32_t first, int32_t dim) {
    text_ += fmt::format("dim-range-node name={} input-node={} dim-offset={} dim={}\n", name, source, first, dim);
  }
  void Truncation(std::string_view name, int32_t dim, std::string_view input) {
    Add(name,
        fmt::format("BackpropTruncation dim={} recurrence-interval={} {}", dim, std::abs(layer_.delay),
                    layer_.clip_keys),
        input);
  }

  std::string Text() const {
    std::string text = text_;
    for (size_t at = text.find('~'); at != std::string::npos; at = text.find('~')) {
      text.insert(text.find_first_of(",)\n", at), fmt::format(", {}))", layer_.delay));
      text.replace(at, 1, "IfDefined(Offset(");
    }
    std::string result;
    for (const char c : text) result += c == '$' ? layer_.name : c == '@' ? layer_.input : std::string(1, c);
    return result;
  }

 private:
  const RecurrentLayer& layer_;
  std::string text_;
};

}  // namespace

std::string RecurrentLayer::Lstmp() const {
  Lines lines(*this);
  lines.Affine("$.all", 28, 4 * cells, "Append(@, ~$.r_trunc)");
  if (dropout) lines.Add("$.mask", "DropoutMask output-dim=3 dropout-proportion=0", "$.mask");
  lines.Add("$.cell",
            fmt::format("LstmNonlinearity cell-dim={} max-change=0.75 use-dropout={} {}", cells, dropout, cell_keys),
            dropout ? "Append($.all, ~$.c_trunc, $.mask)" : "Append($.all, ~$.c_trunc)");
  lines.Range("$.c", "$.cell", 0, cells);
  lines.Range("$.m", "$.cell", cells, cells);
  lines.Affine("$", cells, 20, "$.m");
  lines.Range("$.r", "$", 0, 8);
  lines.Truncation("$.trunc", cells + 8, "Append($.c, $.r)");
  lines.Range("$.c_trunc", "$.trunc", 0, cells);
  lines.Range("$.r_trunc", "$.trunc", cells, 8);
  return lines.Text();
}

std::string RecurrentLayer::ReversedLstmp() const {
  RecurrentLayer inner = *this;
  inner.name += ".inner";
  inner.input = name + ".turn";
  return Layer(inner.input, "SequenceReverse dim=20", input) + inner.Lstmp() +
         Layer(name, "SequenceReverse dim=20", inner.name);
}

std::string RecurrentLayer::ElementaryLstm() const {
  Lines lines(*this);
  const std::string product = "ElementwiseProduct input-dim=40 output-dim=20";
  for (const std::string gate : {"$.i", "$.f", "$.o"}) {
    lines.Affine(gate + "1", 40, 20, "Append(@, ~$.r)");
    lines.Add(gate + "2", "NaturalGradientPerElementScale dim=20 param-mean=0 param-stddev=1",
              gate == "$.o" ? "$.c" : "~$.c");
    lines.Add(gate, "Sigmoid dim=20", fmt::format("Sum({0}1, {0}2)", gate));
  }
  lines.Affine("$.g1", 40, 20, "Append(@, ~$.r)");
  lines.Add("$.g", "Tanh dim=20", "$.g1");
  lines.Add("$.c1", product, "Append($.f, ~$.c)");
  lines.Add("$.c2", product, "Append($.i, $.g)");
  lines.Add("$.c", "ClipGradient dim=20 " + clip_keys, "Sum($.c1, $.c2)");
  lines.Add("$.h", "Tanh dim=20", "$.c");
  lines.Add("$", product, "Append($.o, $.h)");
  lines.Add("$.r", "ClipGradient dim=20 " + clip_keys, "$");
  return lines.Text();
}

std::string RecurrentLayer::Gru(bool projected) const {
  Lines lines(*this);
  const int32_t state = projected ? 12 : 20;
  lines.Affine("$.gates1", 20 + state, 20 + state, "Append(@, ~$.s)");
  lines.Add("$.gates", fmt::format("Sigmoid dim={}", 20 + state), "$.gates1");
  lines.Affine("$.a", 20, 20, "@");
  lines.Add("$.cell", fmt::format("GruNonlinearity cell-dim=20 recurrent-dim={} {}", state, cell_keys),
            projected ? "Append($.gates, $.a, ~$.c, ~$.s)" : "Append($.gates, $.a, ~$.s)");
  lines.Range("$.c", "$.cell", 20, 20);
  lines.Affine("$", 20, 20, "$.c");
  lines.Range("$.part", "$", 0, 12);
  lines.Truncation("$.s", state, projected ? "$.part" : "$.c");
  return lines.Text();
}

std::string RecurrentLayer::OutputGru() const {
  Lines lines(*this);
  lines.Affine("$.z1", 40, 20, "Append(@, ~$.s)");
  lines.Add("$.z", "Sigmoid dim=20", "$.z1");
  lines.Affine("$.a", 20, 20, "@");
  lines.Add("$.cell", "OutputGruNonlinearity cell-dim=20 param-stddev=0.3 " + cell_keys, "Append($.z, $.a, ~$.c)");
  lines.Range("$.c", "$.cell", 20, 20);
  lines.Truncation("$.s", 20, "$.c");
  lines.Add("$", "ScaleAndOffset dim=20 block-dim=10 rank=4", "$.c");
  return lines.Text();
}

std::string RecurrentNetwork(const std::string& layers, const std::string& last, int32_t last_dim) {
  return "input-node name=input dim=20\n" +
         Layer("front", "NaturalGradientAffine input-dim=60 output-dim=20",
               "Append(Offset(input, -1), input, Offset(input, 1))") +
         layers + Layer("final", fmt::format("NaturalGradientAffine input-dim={} output-dim=30", last_dim), last) +
         Layer("log", "LogSoftmax dim=30", "final") + "output-node name=output input=log\n";
}

std::string BlstmpNetwork(bool reversals, int32_t delay) {
  const RecurrentLayer back{.name = "back", .input = "front", .delay = reversals ? -delay : delay, .dropout = true};
  return RecurrentNetwork(
      RecurrentLayer{"forth", "front", -delay}.Lstmp() + (reversals ? back.ReversedLstmp() : back.Lstmp()),
      "Append(forth, back)", 2 * kRecurrentDim);
}

}  // namespace doppio::testing
