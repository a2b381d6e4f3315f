// Brings a lexicon to the phones of a model.
#pragma once

#include <string>

#include "recognizer/folder/whole-model.h"

namespace doppio::fit {

struct LeftOut {
  size_t count = 0;
  std::string example;  // Such as "'X' in 'word'".
};

// Unless `exact`, a phone that the model lacks becomes the one that it has in another form, without a mark of stress,
// or in that phone's place in the words of both lexicons. Pronunciations that still have one are left out.
LeftOut UsePhonesOfModel(const recognizer::WholeModel& model, bool letters, bool exact, lang::Lexicon& lexicon);

}  // namespace doppio::fit
