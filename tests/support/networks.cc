#include "support/networks.h"

#include <fmt/core.h>

#include <numeric>

#include "base/random.h"
#include "io/table.h"
#include "support/bytes.h"
#include "support/data.h"
#include "train/example.h"

namespace doppio::testing {

std::string Layer(std::string_view name, std::string_view type, std::string_view input) {
  const size_t end = std::min(type.find(' '), type.size());
  return fmt::format("component name={0} type={1}Component{2}\ncomponent-node name={0} component={0} input={3}\n", name,
                     type.substr(0, end), type.substr(end), input);
}

Nnet OneComponent(std::string_view type, int32_t input_dim, int32_t seed) {
  return NnetFromConfigText(fmt::format("input-node name=input dim={}\n{}output-node name=output input=c\n", input_dim,
                                        Layer("c", type, "input")),
                            seed);
}

Vector Parameters(const Nnet& nnet) {
  Vector all;
  nnet.ForEach<UpdatableComponent>([&](int32_t, const UpdatableComponent& component) {
    const Vector own = Download(component.parameters());
    all.insert(all.end(), own.begin(), own.end());
  });
  return all;
}

Vector ParameterChange(const Nnet& before, const Nnet& after) {
  Vector change = Parameters(after);
  const Vector start = Parameters(before);
  for (size_t i = 0; i < change.size(); ++i) change[i] -= start.at(i);
  return change;
}

std::string Serialized(const Nnet& nnet, bool binary) { return BytesOf(nnet, binary); }
Nnet Deserialized(std::string bytes) { return FromBytes<Nnet>(std::move(bytes)); }

nnet3::Request SameFrames(int32_t frames) {
  return {.inputs = {{"input", nnet3::Times(0, frames)}}, .outputs = {{"output", nnet3::Times(0, frames)}}};
}

PassResult RunPasses(const Nnet& nnet, nnet3::Request request, const Matrix& input, const Matrix& output_deriv,
                     nnet3::Pass pass, std::span<const nnet3::SequenceEnd> ends) {
  request.gradient = request.inputs[0].deriv = request.outputs[0].deriv = !output_deriv.empty();
  request.unequal_lengths = !ends.empty();
  nnet3::Executor executor(nnet);
  executor.Prepare(request, input.rows() / static_cast<int32_t>(request.inputs[0].times.size()), ends);
  Upload(input, executor.Input("input"));
  executor.Forward(pass);
  PassResult result{Download(executor.Output("output"))};
  if (output_deriv.empty()) return result;

  CuVector sum(Parameters(nnet).size());
  CuSubVector rest = sum.View();
  std::vector<Gradient> gradients(nnet.NumComponents());
  nnet.ForEach<UpdatableComponent>([&](int32_t i, const UpdatableComponent& component) {
    gradients[i].sum = rest.first(component.parameters().size());
    rest = rest.subspan(component.parameters().size());
  });
  pass.gradients = gradients;
  Upload(output_deriv, executor.OutputDeriv("output"));
  executor.Backward(pass);
  result.input_deriv = Download(executor.InputDeriv("input"));
  result.gradient = Download(sum.View());
  return result;
}

int32_t TdnnfShape::Context() const { return std::accumulate(strides.begin(), strides.end(), 1); }

std::string TdnnfShape::Config() const {
  std::string config = "input-node name=input dim=20\n";
  std::string last = "input";
  const auto add = [&](const std::string& name, const std::string& type, const std::string& input = "") {
    config += Layer(name, type, input.empty() ? last : input);
    last = name;
  };
  const auto trained = [&](std::string_view type, int32_t in, int32_t out) {
    return fmt::format("{} input-dim={} output-dim={} {}", type, in, out, trained_keys);
  };
  const auto finish = [&](const std::string& name) {
    add(name + ".nonlin", fmt::format("{} dim={}", nonlinearity, dim));
    add(name + ".norm", fmt::format("{} dim={}", norm, dim));
    if (!dropout.empty()) add(name + ".dropout", fmt::format("{} dim={}", dropout, dim));
  };
  if (!front.empty()) add("front", front + " dim=20");
  add("first", trained("NaturalGradientAffine", 60, dim),
      fmt::format("Append(Offset({0}, -1), {0}, Offset({0}, 1))", last));
  finish("first");
  for (size_t i = 0; i < strides.size(); ++i) {
    const std::string name = fmt::format("f{}", i);
    const std::string bypass = last;
    const bool wide = strides[i] > 0;
    add(name + ".linear", fmt::format("{} use-bias=false time-offsets={}0 {}", trained("Tdnn", dim, bottleneck),
                                      wide ? fmt::format("-{},", strides[i]) : "", linear_keys));
    add(name + ".affine", fmt::format("{} time-offsets=0{}", trained("Tdnn", bottleneck, dim),
                                      wide ? fmt::format(",{}", strides[i]) : ""));
    finish(name);
    add(name, fmt::format("NoOp dim={}", dim), fmt::format("Sum(Scale(0.66, {}), {})", bypass, last));
  }
  add("prefinal", trained("Linear", dim, 2 * bottleneck) + " " + linear_keys);
  add("final", trained("NaturalGradientAffine", 2 * bottleneck, classes));
  add("softmax", fmt::format("LogSoftmax dim={}", classes));
  return config + "output-node name=output input=softmax\n";
}

void TdnnfShape::WriteMinibatches(const std::string& path, int32_t count, int32_t sequences, int32_t outputs) const {
  const int32_t frames = 3 * outputs + 2 * Context();
  io::TableWriter<Example> writer("ark:" + path);
  for (int32_t i = 0; i < count; ++i) {
    const Matrix features = GaussianMatrix(sequences * frames, 20, i);
    NnetIo input{"input", {}, features};
    NnetIo output{"output"};
    io::SparseMatrix labels(classes);
    Random random(i);
    for (int32_t n = 0; n < sequences; ++n) {
      for (int32_t f = 0; f < frames; ++f) input.indexes.push_back({n, f - Context()});
      for (int32_t o = 0; o < outputs; ++o) {  // One feature tells which half the label is in.
        const int32_t half = features(n * frames + Context() + 3 * o, 0) > 0 ? classes / 2 : 0;
        output.indexes.push_back({n, 3 * o});
        labels.Add(half + random.Integer(0, classes / 2 - 1), 1);
        labels.EndRow();
      }
    }
    output.features = labels;
    writer.Write(fmt::format("merged-{}", i), {{input, output}});
  }
  writer.Commit();
}

}  // namespace doppio::testing
