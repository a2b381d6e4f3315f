#include "fit/data/model-phones.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "base/unicode.h"
#include "fit/data/spelling.h"
#include "lang/model-lang.h"
#include "lang/phone-names.h"

namespace doppio::fit {
namespace {

class PhoneTranslator {
 public:
  PhoneTranslator(const recognizer::WholeModel& model, const lang::ModelPhones& known, const lang::Lexicon& lexicon,
                  bool letters)
      : model_(model), lexicon_(lexicon), letters_(letters) {
    for (const auto& [name, forms] : known.forms) {
      if (name != known.silence) by_form_.emplace(FormOf(name), name);
    }
  }

  // A letter may become another and its accents.
  std::vector<std::string> Translate(const std::string& phone) {
    if (const auto found = by_form_.find(FormOf(phone)); found != by_form_.end()) return {found->second};
    if (letters_) return !lang::IsTag(phone) && phone != "hash" ? Spell(Decomposed(phone), true) : std::vector{phone};
    if (!model_.published) return {phone};
    if (!matches_) matches_ = lang::MatchPhones(lexicon_, model_.lexicon);
    const std::string bare = UpperCase(phone.substr(0, phone.find_last_not_of("012") + 1));
    if (const auto found = by_form_.find(bare); found != by_form_.end()) return {found->second};
    const auto found = matches_->find(phone);
    return {found != matches_->end() ? found->second : phone};
  }

 private:
  std::string FormOf(const std::string& phone) const { return letters_ ? FoldCase(phone) : NormalForm(phone); }

  const recognizer::WholeModel& model_;
  const lang::Lexicon& lexicon_;
  bool letters_;
  std::map<std::string, std::string> by_form_;
  std::optional<std::map<std::string, std::string>> matches_;
};

}  // namespace

LeftOut UsePhonesOfModel(const recognizer::WholeModel& model, bool letters, bool exact, lang::Lexicon& lexicon) {
  const lang::ModelPhones known(model.phones, model.model.transitions.topology());
  const auto is_known = [&](const std::string& phone) { return known.forms.contains(phone); };
  std::map<std::string, std::vector<std::string>> translations;
  PhoneTranslator translator(model, known, lexicon, letters);
  for (const lang::Pronunciation& entry : lexicon) {
    for (const std::string& phone : entry.phones) {
      if (!exact && !is_known(phone) && !translations.contains(phone))
        translations[phone] = translator.Translate(phone);
    }
  }
  for (lang::Pronunciation& entry : lexicon) {
    for (const std::string& phone : std::exchange(entry.phones, {})) {
      const auto found = translations.find(phone);
      const auto names = found != translations.end() ? found->second : std::vector{phone};
      entry.phones.insert(entry.phones.end(), names.begin(), names.end());
    }
  }

  LeftOut left_out;
  left_out.count = std::erase_if(lexicon, [&](const lang::Pronunciation& entry) {
    const auto unknown = std::find_if_not(entry.phones.begin(), entry.phones.end(), is_known);
    if (unknown == entry.phones.end()) return false;
    if (left_out.example.empty())
      left_out.example = fmt::format("'{}' in '{}'", Printable(*unknown), Printable(entry.word));
    return true;
  });
  return left_out;
}

}  // namespace doppio::fit
