// Networks from config lines, and in Kaldi's raw model files.
#pragma once

#include <span>
#include <string>

#include "io/reader.h"
#include "io/writer.h"
#include "nnet3/graph/nnet.h"

namespace doppio {

// Adds to a network, which may be empty. A node with an existing name replaces the old one, and comes after the nodes
// that remain; a component does so in place, and is initialized afresh from the seed.
void ApplyConfig(std::span<const ConfigLine> lines, int32_t seed, Nnet& nnet);

Nnet NnetFromConfigText(std::string text, int32_t seed = 0);

// Also takes an acoustic model, and drops all but its network.
void Read(Reader& in, Nnet& nnet);
void Write(Writer& out, const Nnet& nnet);

// Fails, naming the component, if a parameter or statistic is NaN or infinite.
void CheckFinite(const Nnet& nnet);

// ReadObject and CheckFinite.
Nnet ReadNnet(const std::string& rxfilename);

// The same for tools that inspect or mend a model: it only warns.
void WarnUnlessFinite(const Nnet& nnet, const std::string& rxfilename);

}  // namespace doppio
