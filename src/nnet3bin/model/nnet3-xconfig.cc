#include "nnet3/component/fields.h"
#include "nnet3/model/raw-model.h"
#include "nnet3/xconfig/xconfig.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void Nnet3Xconfig(CommandLine& cli) {
  cli.Usage(
      "Expands a network's layers into config lines for nnet3-init. It writes final.config, vars and the other files "
      "of a Kaldi recipe's configs folder, or prints the lines if the folder is '-'.",
      "nnet3-xconfig network.xconfig exp/tdnn/configs");
  nnet3::XconfigOptions options;
  cli.Add(options.feat_dim, "feat-dim", "Dimension of the input called 'input', if its line gives none")
      .Between(1, kMaxDim);
  cli.Add(options.num_targets, "num-targets", "Dimension of every output-layer, whatever its line says")
      .Between(1, kMaxDim);
  std::string existing_model;
  cli.Add(existing_model, "existing-model", "A model to add the layers to; they may read its nodes");
  std::string edits;
  cli.Add(edits, "nnet-edits", "Edits to apply before the context is measured, such as renaming a node to 'output'");
  const auto [xconfig, folder] = cli.Parse("xconfig-in", "config-dir");

  const Nnet existing = existing_model.empty() ? Nnet() : ReadNnet(existing_model);
  const std::vector<ConfigLine> layers = ReadConfigFile(xconfig);
  if (layers.empty()) Fail("{}: it is empty, with no layers", xconfig);
  const nnet3::ExpandedXconfig expanded = nnet3::ExpandXconfig(layers, options, folder == "-" ? "." : folder, existing);
  if (folder != "-") {
    nnet3::WriteConfigFolder(expanded, existing, edits, folder);
    return Log("Expanded {} layers into {}/final.config", layers.size(), folder);
  }
  Nnet checked = existing;
  ApplyConfig(nnet3::ToConfigLines(expanded.reference), 0, checked);
  expanded.WriteMatrices();
  Print(nnet3::ToConfigText(expanded.network));
}

}  // namespace doppio::nnet3bin
