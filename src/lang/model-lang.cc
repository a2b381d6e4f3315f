#include "lang/model-lang.h"

#include "base/text.h"
#include "lang/word-positions.h"

namespace doppio::lang {
namespace {

void Relabel(const std::vector<int32_t>& new_id, Fst& lexicon) {
  for (Fst::State& state : lexicon.states) {
    for (Arc& arc : state.arcs) arc.ilabel = new_id[arc.ilabel];
  }
}

// Gives the phones the numbers that they have in this table, and new ones after those.
void RenumberPhones(wfst::SymbolTable phones, Lang& lang) {
  std::vector<int32_t> new_id(lang.phones.NextId());
  for (const auto& [id, name] : lang.phones.symbols()) new_id[id] = id == kEpsilon ? kEpsilon : phones.Add(name);
  Relabel(new_id, lang.lexicon);
  Relabel(new_id, lang.disambiguated_lexicon);
  for (int32_t& symbol : lang.disambiguation) symbol = new_id[symbol];
  for (auto& [word, alternatives] : lang.pronunciations) {
    for (std::vector<int32_t>& pronunciation : alternatives) {
      for (int32_t& phone : pronunciation) phone = new_id[phone];
    }
  }
  lang.silence = new_id[lang.silence];
  lang.phones = std::move(phones);
}

}  // namespace

ModelPhones::ModelPhones(const wfst::SymbolTable& table, const hmm::Topology& topology)
    : silence(table.Symbol(topology.phones().front())), have_places(HasWordPositions(table)) {
  for (const int32_t phone : topology.phones()) {
    const std::string& name = table.Symbol(phone);
    forms[have_places ? std::string(WithoutPosition(name)) : name].push_back(phone);
    if (ToLower(name) == "sil") silence = name;
  }
}

Lang MakeModelLang(const Lexicon& lexicon, const wfst::SymbolTable& phones, const hmm::Topology& topology,
                   const std::string& oov) {
  ModelPhones known(phones, topology);
  Lang lang =
      MakeLang(lexicon, {.silence_phone = known.silence, .position_dependent_phones = known.have_places, .oov = oov});
  RenumberPhones(phones, lang);
  lang.topology = topology;
  lang.phone_sets.clear();
  for (auto& [name, set] : known.forms) lang.phone_sets.push_back(std::move(set));
  return lang;
}

}  // namespace doppio::lang
