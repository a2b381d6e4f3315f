#include "lang/transcripts.h"

#include <set>

#include "base/error.h"
#include "base/text.h"

namespace doppio::lang {

MappedTranscript MapTranscript(std::span<const std::string> transcript,
                               FunctionRef<std::optional<int32_t>(const std::string&)> find,
                               std::optional<int32_t> oov) {
  MappedTranscript result;
  std::set<std::string_view> reported;
  for (const std::string& word : transcript) {
    const std::optional<int32_t> id = find(word);
    if (!id && reported.insert(word).second) result.missing.push_back(word);
    if (const std::optional<int32_t> used = id ? id : oov) result.ids.push_back(*used);
  }
  return result;
}

std::string DescribeMissingWords(std::span<const std::string> missing) {
  const std::string names = Printable(Join(missing, "', '"), 400);
  if (missing.size() == 1) return fmt::format("the word '{}' is not in the lexicon", names);
  return fmt::format("the words '{}' are not in the lexicon", names);
}

std::vector<int32_t> SamplePhones(std::span<const int32_t> words, const Lang& lang, const SilenceOptions& options,
                                  Random& random) {
  std::vector<int32_t> phones;
  if (words.empty() || random.Chance(options.edge_probability)) phones.push_back(lang.silence);
  for (size_t i = 0; i < words.size(); ++i) {
    const auto found = lang.pronunciations.find(words[i]);
    if (found == lang.pronunciations.end()) {
      Fail("the word '{}' has no pronunciation", Printable(lang.words.Symbol(words[i])));
    }
    const auto& chosen = found->second[random.Integer(0, static_cast<int32_t>(found->second.size()) - 1)];
    phones.insert(phones.end(), chosen.begin(), chosen.end());
    const bool last = i + 1 == words.size();
    if (random.Chance(last ? options.edge_probability : options.between_probability)) phones.push_back(lang.silence);
  }
  return phones;
}

}  // namespace doppio::lang
