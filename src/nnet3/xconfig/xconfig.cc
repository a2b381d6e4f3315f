#include "nnet3/xconfig/xconfig.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "io/file.h"
#include "io/folder-update.h"
#include "nnet3/component/fields.h"
#include "nnet3/model/edits.h"
#include "nnet3/model/raw-model.h"
#include "nnet3/plan/time-context.h"
#include "nnet3/xconfig/layer.h"

namespace doppio::nnet3 {
namespace {

// Neither relative to a folder that is being updated, nor taken for a command.
std::string LiteralPath(const std::string& path) { return std::filesystem::absolute(path).string(); }

[[noreturn]] void FailOnType(const std::string& type) {
  std::vector<std::string_view> types = FeedForwardLayerTypes();
  for (const auto& more : {FamilyLayerTypes(), LstmLayerTypes(), GruLayerTypes()})
    types.insert(types.end(), more.begin(), more.end());
  Fail(ErrorKind::kUnsupported, "the layer type '{}' is not supported.{}", Printable(type), DidYouMean(type, types));
}

}  // namespace

void ExpandedXconfig::WriteMatrices() const {
  for (const auto& [path, matrix] : matrices) WriteObject(LiteralPath(path), matrix, false);
}

ExpandedXconfig ExpandXconfig(std::span<const ConfigLine> layers, const XconfigOptions& options,
                              const std::string& folder, const Nnet& existing) {
  if (layers.empty()) Fail("the xconfig has no layers");
  XconfigScope scope{options, folder};
  for (const Node& node : existing.nodes()) {
    if (node.kind == Node::Kind::kOutput) continue;
    scope.names[node.name] = node.name;
    scope.node_dims[node.name] = node.dim;
    if (node.kind == Node::Kind::kDimRange) scope.ranges.insert(node.name);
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
        if (!ExpandLstmLayer(layer) && !ExpandGruLayer(layer) && !ExpandFeedForwardLayer(layer) &&
            !ExpandFamilyLayer(layer))
          FailOnType(layer.type());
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
  TimeContext context;
  WithContext(expanded.reference.back().location, [&] { context = ComputeContext(reference); });

  io::FolderUpdate update(folder);
  for (const auto& [path, matrix] : expanded.matrices) {
    update.WriteObject(LiteralPath(path), matrix, false);
  }
  if (expanded.init.empty()) {  // Kaldi's training scripts estimate a transform if they find these.
    update.Remove("init.config");
    update.Remove("init.raw");
  } else {
    Nnet init = existing;
    WithContext("the layers before the fixed-affine-layer need include-in-init=true",
                [&] { ApplyConfig(ToConfigLines(expanded.init), 0, init); });
    update.WriteText("init.config", ToConfigText(expanded.init));
    update.WriteObject("init.raw", init, true);
  }
  update.WriteText("ref.config", ToConfigText(expanded.reference));
  update.WriteObject("ref.raw", reference, true);
  update.WriteText("vars", fmt::format("model_left_context={}\nmodel_right_context={}\n", context.left, context.right));
  update.WriteText("final.config", ToConfigText(expanded.network));
  update.Commit();
}

}  // namespace doppio::nnet3
