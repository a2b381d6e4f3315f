// From the words of a transcript to their ids, and on to phones.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/function-ref.h"
#include "base/random.h"
#include "lang/lang.h"

namespace doppio::lang {

struct MappedTranscript {
  std::vector<int32_t> ids;          // With the stand-in for each missing word, if there is one.
  std::vector<std::string> missing;  // Each once.
};

MappedTranscript MapTranscript(std::span<const std::string> transcript,
                               FunctionRef<std::optional<int32_t>(const std::string&)> find,
                               std::optional<int32_t> oov);

// "the word 'x' is not in the lexicon", or the same for several.
std::string DescribeMissingWords(std::span<const std::string> missing);

struct SilenceOptions {
  float edge_probability = 0.8F;
  float between_probability = 0.2F;
};

// One way to say the words: a random pronunciation of each, and random silences. For the phone language model and the
// tree of a flat start. A word without a pronunciation is an Error.
std::vector<int32_t> SamplePhones(std::span<const int32_t> words, const Lang& lang, const SilenceOptions& options,
                                  Random& random);

}  // namespace doppio::lang
