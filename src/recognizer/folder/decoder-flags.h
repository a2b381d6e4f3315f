// The options of decoders, which are both flags of tools and lines of a published model's files.
#pragma once

#include "base/flags.h"
#include "decoder/decode.h"
#include "decoder/silence-weights.h"

namespace doppio::recognizer {

// All but --allow-partial.
void Declare(Flags& flags, decoder::DecodeOptions& options);
void Declare(Flags& flags, decoder::EndpointOptions& options);
void Declare(Flags& flags, decoder::SilenceWeightOptions& options);

// Kaldi's --optimization.* and --computation.debug, and with `compiler` also --compiler.*, all without effect.
void IgnoreCompilerFlags(Flags& flags, bool compiler);

}  // namespace doppio::recognizer
