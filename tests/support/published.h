// Small models in the forms that published ones have.
#pragma once

#include <string>

#include "support/workspace.h"

namespace doppio::testing {

// The start of a command that runs fstconvert with the types of published graphs.
inline const std::string kFstConvert = "env LD_PRELOAD=libfstlookahead.so:libfstngram.so fstconvert";

// The text of a random extractor's files, for features of this dimension that are spliced 1 back and 2 ahead.
struct ExtractorTexts {
  std::string lda;
  std::string gmm;
  std::string subspace;
};
ExtractorTexts RandomExtractor(int32_t input_dim, int32_t ivector_dim);

// Writes it to a folder, with CMVN statistics of the features in this table, and returns the options that name its
// files.
std::string WriteExtractor(const Workspace& work, const std::string& folder, const std::string& features,
                           int32_t ivector_dim);

// Trains on the tones of tones.h. It leaves the data directories train and test, the folder own, and the folder vosk,
// whose network also takes i-vectors and whose graph is static.
void WriteVoskModel(const Workspace& work);

// From vosk: a copy with HCLr.fst and Gr.fst. The latter is of the type ngram and has the words, or of the type const
// and has none.
void WriteLookAheadModel(const Workspace& work, const std::string& name, const std::string& type);

// From vosk: a folder as prepare_online_decoding.sh makes it, whose configs have the paths of another machine.
void WriteOnlineFolder(const Workspace& work, const std::string& name);

}  // namespace doppio::testing
