// Makes examples with one label for a whole stretch of frames, as speaker embeddings are trained on.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "base/flags.h"

namespace doppio {

struct XvectorEgsOptions {
  bool compress = true;
  int32_t num_pdfs = -1;

  void Declare(Flags& flags);
};

void GetXvectorExamples(const XvectorEgsOptions& options, const std::string& ranges_rxfilename,
                        const std::string& features_rspecifier, std::span<const std::string> wspecifiers);

}  // namespace doppio
