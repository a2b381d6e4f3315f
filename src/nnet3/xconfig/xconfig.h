// xconfig describes a network with one line per layer. This expands it into config lines; docs/xconfig.md lists the
// layers.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "io/matrix.h"
#include "nnet3/component/config-line.h"
#include "nnet3/graph/nnet.h"

namespace doppio::nnet3 {

struct XconfigOptions {
  int32_t feat_dim = 0;     // Unless 0, the dimension of the input called "input", whose line may then leave it out.
  int32_t num_targets = 0;  // Unless 0, the dimension of every output-layer, whatever its line says.
};

struct ExpandedXconfig {
  struct Line {
    std::string text;
    std::string location;  // Of the layer that it came from.
  };

  std::vector<Line> network;
  std::vector<Line> reference;  // The same with random matrices in place of files, which may not exist yet.
  std::vector<Line> init;       // What feeds a fixed-affine-layer, for estimating its transform. Empty without one.
  std::vector<std::pair<std::string, Matrix>> matrices;  // Files that `network` reads, and that are known already.

  void WriteMatrices() const;
};

// Matrices without a file name of their own get one in `folder`. Layers may read the nodes of `existing`.
ExpandedXconfig ExpandXconfig(std::span<const ConfigLine> layers, const XconfigOptions& options,
                              const std::string& folder, const Nnet& existing = {});

// Errors from the result name the xconfig's lines.
std::vector<ConfigLine> ToConfigLines(std::span<const ExpandedXconfig::Line> lines);
std::string ToConfigText(std::span<const ExpandedXconfig::Line> lines);

// Checks the network, then writes final.config, ref.config, ref.raw, vars and, if needed,
// init.config and init.raw. The edits are applied before the context is measured.
void WriteConfigFolder(const ExpandedXconfig& expanded, const Nnet& existing, const std::string& edits,
                       const std::string& folder);

}  // namespace doppio::nnet3
