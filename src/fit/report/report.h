// report.html: one page without scripts, which loads nothing from elsewhere.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "fit/train/checkpoint.h"
#include "fit/train/evaluation.h"

namespace doppio::fit {

// All strings are plain text.
struct Report {
  struct Spectrogram {
    std::string caption;
    Matrix features;
  };

  std::string title;
  bool finished = false;  // Until then the page reloads itself.
  double num_epochs = 0;
  int32_t realigned_pdfs = 0;  // Of the clustered tree, once there is one.
  std::vector<std::pair<std::string, std::string>> facts;
  std::vector<RoundRecord> rounds;
  std::vector<std::string> renorm_layers;
  std::string example;  // The utterance of the spectrograms.
  std::vector<Spectrogram> spectrograms;
  Evaluated evaluated;
  std::vector<data::DataFault> dropped;
};

std::string ToHtml(const Report& report);

}  // namespace doppio::fit
