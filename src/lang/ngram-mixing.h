// Changes to the words and n-grams of a back-off model.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "lang/arpa.h"

namespace doppio::lang {

// The model of a text that comes from `added` with the probability `weight`, and otherwise from `base`. After each
// history, the two count in proportion to how likely each makes that history. So words that are typical of one bring
// its n-grams into force, and elsewhere the other is hardly disturbed.
NgramModel Mixed(const NgramModel& base, const NgramModel& added, double weight);

// The weight, from 0 to `most` in hundredths, with which to mix a model of these sentences into `base`. It makes each
// fifth of the list likeliest under a model of the rest, so sentences that share a source should stand together.
double BestMixingWeight(const NgramModel& base, std::span<const std::vector<std::string>> sentences, int32_t order,
                        double most);

// Each of these words gets at least this probability without a history. The other n-grams stay as they are.
NgramModel WithUnigrams(const NgramModel& model, const std::map<std::string, float>& probabilities);

// The same probabilities, but an n-gram without its first word is listed too, as OpenFst's type ngram needs.
NgramModel WithSuffixes(NgramModel model);

// Without the n-grams of words that the table lacks.
NgramModel WithinWords(NgramModel model, const wfst::SymbolTable& words);

// The same, but a word that it has in another case or form is spelt in that way.
NgramModel InWordsOf(NgramModel model, const wfst::SymbolTable& words);

}  // namespace doppio::lang
