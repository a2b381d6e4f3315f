#include "lang/phone-names.h"

#include <algorithm>
#include <array>
#include <set>
#include <unordered_map>

#include "base/text.h"
#include "base/unicode.h"

namespace doppio::lang {
namespace {

// Common words with one pronunciation each, which have all the phones.
constexpr std::array kEnglishKeywords{
    "bed B EH D",  "black B L AE K", "book B UH K",     "cat K AE T",         "cheese CH IY Z",  "cow K AW",
    "cup K AH P",  "food F UW D",    "foot F UH T",     "father F AA DH ER",  "game G EY M",     "hide HH AY D",
    "job JH AA B", "lake L EY K",    "life L AY F",     "measure M EH ZH ER", "mouth M AW TH",   "noise N OY Z",
    "road R OW D", "ship SH IH P",   "sing S IH NG",    "they DH EY",         "thought TH AO T", "voice V OY S",
    "wave W EY V", "yes Y EH S",     "north N AO R TH", "church CH ER CH",    "home HH OW M",    "young Y AH NG"};

}  // namespace

std::vector<hmm::PhoneKind> KindsOfPhones(const hmm::Topology& topology, std::span<const char> places) {
  std::vector<hmm::PhoneKind> kinds(topology.phones().back() + 1);
  int32_t base = 0;
  std::set<char> taken;
  for (const int32_t phone : topology.phones()) {
    const char place = places.empty() ? '\0' : places[phone];
    if (base == 0 || place == 0 || taken.contains(place)) {
      ++base;
      taken.clear();
    }
    taken.insert(place);
    kinds[phone] = {base, place};
  }
  return kinds;
}

std::vector<std::string> MakeUpPhoneNames(std::span<const hmm::PhoneKind> kinds) {
  const bool has_places = std::any_of(kinds.begin(), kinds.end(), [](hmm::PhoneKind kind) { return kind.place != 0; });
  std::vector<std::string> names{"<eps>"};
  int32_t noises = 0;
  int32_t others = 0;
  for (const hmm::PhoneKind kind : kinds) {
    if (kind.base < std::ssize(names)) continue;
    if (kind.base == 1) {
      names.emplace_back("SIL");
    } else if (has_places && kind.place == 0) {
      names.push_back(++noises == 1 ? "GBG" : fmt::format("GBG{}", noises));
    } else {
      names.push_back(fmt::format("p{}", ++others));
    }
  }
  return names;
}

std::map<std::string, std::string> MatchPhones(const Lexicon& from, const Lexicon& to) {
  std::unordered_multimap<std::string, const Pronunciation*> by_word;
  for (const Pronunciation& entry : from) by_word.emplace(FoldCase(entry.word), &entry);
  std::map<std::string, std::map<std::string, int64_t>> votes;
  for (const Pronunciation& entry : to) {
    for (auto [each, end] = by_word.equal_range(FoldCase(entry.word)); each != end; ++each) {
      const std::vector<std::string>& phones = each->second->phones;
      for (size_t i = 0; i < phones.size() && phones.size() == entry.phones.size(); ++i)
        ++votes[phones[i]][entry.phones[i]];
    }
  }
  std::map<std::string, std::string> matches;
  for (const auto& [phone, counts] : votes) {
    int64_t total = 0;
    for (const auto& [other, count] : counts) total += count;
    for (const auto& [other, count] : counts) {
      if (2 * count > total) matches[phone] = other;
    }
  }
  return matches;
}

std::map<std::string, std::string> EnglishNamesOfPhones(const Lexicon& lexicon) {
  constexpr size_t kEnglishPhones = 39;
  Lexicon keywords;
  for (const std::string_view line : kEnglishKeywords) {
    const std::vector<std::string_view> fields = SplitWords(line);
    keywords.push_back({std::string(fields[0]), {fields.begin() + 1, fields.end()}});
  }
  std::map<std::string, std::string> names;
  for (const auto& [english, own] : MatchPhones(keywords, lexicon)) names[own] = english;
  const auto is_explained = [&](const Pronunciation& entry) {  // A noise is a word of one phone.
    return entry.phones.size() == 1 || std::all_of(entry.phones.begin(), entry.phones.end(),
                                                   [&](const auto& phone) { return names.contains(phone); });
  };
  if (names.size() != kEnglishPhones || !std::all_of(lexicon.begin(), lexicon.end(), is_explained)) names.clear();
  return names;
}

}  // namespace doppio::lang
