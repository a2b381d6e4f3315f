#include "nnet3/xconfig/xconfig.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "io/file.h"
#include "nnet3/component/fields.h"
#include "nnet3/model/edits.h"
#include "nnet3/model/raw-model.h"
#include "nnet3/plan/frames.h"
#include "nnet3/xconfig/layer.h"

namespace doppio {
namespace {

[[noreturn]] void FailOnType(const std::string& type) {
  for (const std::string_view mark : {"gru", "lstmb", "res-block", "res2-block", "channel-average"}) {
    if (type.find(mark) == std::string::npos) continue;
    Fail("Kaldi's {} is not supported; expand this network with Kaldi's script, and use its config lines", type);
  }
  std::vector<std::string_view> types = FeedForwardLayerTypes();
  for (const std::string_view recurrent : RecurrentLayerTypes()) types.push_back(recurrent);
  Fail("the layer type '{}' is not supported.{}", Printable(type), DidYouMean(type, types));
}

void WriteText(const std::string& path, std::string_view text) {
  Output output(path);
  output.Write(text);
  output.Commit();
}

}  // namespace

void XconfigOptions::Declare(Flags& flags) {
  flags.Add(feat_dim, "feat-dim", "Dimension of the input called 'input', if its line gives none").Between(1, kMaxDim);
  flags.Add(num_targets, "num-targets", "Dimension of every output-layer, whatever its line says").Between(1, kMaxDim);
}

void ExpandedXconfig::WriteMatrices() const {
  for (const auto& [path, matrix] : matrices) WriteObject(path, matrix, false);
}

ExpandedXconfig ExpandXconfig(std::span<const ConfigLine> layers, const XconfigOptions& options,
                              const std::string& folder, const Nnet& existing) {
  if (layers.empty()) Fail("the xconfig has no layers");
  XconfigScope scope{options, folder};
  for (const Node& node : existing.nodes()) {
    if (node.kind == Node::Kind::kOutput) continue;
    scope.names[node.name] = node.name;
    scope.node_dims[node.name] = node.dim;
  }
  std::set<std::string> names;
  for (const ConfigLine& line : layers) {
    WithContext(line.location(), [&] {
      if (line.keyword() == "component" || line.keyword().ends_with("-node")) {
        Fail("this is a config line, not a layer of xconfig; nnet3-init takes it as it is");
      }
      Layer layer(line, scope);
      if (!names.insert(layer.name()).second) Fail("an earlier layer is called '{}' too", layer.name());
      WithContext("layer", layer.name(), [&] {
        if (!ExpandRecurrentLayer(layer) && !ExpandFeedForwardLayer(layer)) FailOnType(layer.type());
        layer.Finish();
      });
    });
  }
  std::vector<ExpandedXconfig::Line>& init = scope.result.init;
  if (std::none_of(init.begin(), init.end(), [](const auto& line) { return line.text.starts_with("output-node"); })) {
    init.clear();
  }
  return std::move(scope.result);
}

std::vector<ConfigLine> ToConfigLines(std::span<const ExpandedXconfig::Line> lines) {
  std::vector<ConfigLine> parsed;
  for (const ExpandedXconfig::Line& line : lines) {
    WithContext(line.location, [&] { parsed.emplace_back(line.text, line.location); });
  }
  return parsed;
}

std::string ToConfigText(std::span<const ExpandedXconfig::Line> lines) {
  std::string text;
  for (const ExpandedXconfig::Line& line : lines) text += line.text + "\n";
  return text;
}

void WriteConfigFolder(const ExpandedXconfig& expanded, const Nnet& existing, const std::string& edits,
                       const std::string& folder) {
  Nnet reference = existing;
  ApplyConfig(ToConfigLines(expanded.reference), 0, reference);
  if (!edits.empty()) ApplyEdits(edits, reference);
  const Context context = ComputeContext(reference);

  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) Fail("cannot make the folder {}: {}", folder, error.message());
  expanded.WriteMatrices();
  if (expanded.init.empty()) {  // Kaldi's training scripts estimate a transform if they find these.
    std::filesystem::remove(folder + "/init.config", error);
    std::filesystem::remove(folder + "/init.raw", error);
  } else {
    Nnet init = existing;
    WithContext("the layers before the fixed-affine-layer need include-in-init=true",
                [&] { ApplyConfig(ToConfigLines(expanded.init), 0, init); });
    WriteText(folder + "/init.config", ToConfigText(expanded.init));
    WriteObject(folder + "/init.raw", init, true);
  }
  WriteText(folder + "/ref.config", ToConfigText(expanded.reference));
  WriteObject(folder + "/ref.raw", reference, true);
  WriteText(folder + "/vars",
            fmt::format("model_left_context={}\nmodel_right_context={}\n", context.left, context.right));
  WriteText(folder + "/final.config", ToConfigText(expanded.network));
}

}  // namespace doppio
