// Names for the phones of a model that was published with numbers only, and the relation between two sets of names.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "hmm/recovered-tree.h"
#include "lang/lexicon.h"

namespace doppio::lang {

// `places` is by id, and may be empty. The forms of one phone are neighbours, as in every lang directory.
std::vector<hmm::PhoneKind> KindsOfPhones(const hmm::Topology& topology, std::span<const char> places);

// By base, from 1: SIL for the first, GBG for others that occur outside words, and p1, p2, ... for the rest.
std::vector<std::string> MakeUpPhoneNames(std::span<const hmm::PhoneKind> kinds);

// For each phone of `from`, the one that `to` mostly has in its place, in the words that both have.
std::map<std::string, std::string> MatchPhones(const Lexicon& from, const Lexicon& to);

// For each phone, its name in the CMU dictionary. It is empty unless the lexicon is an English one with those 39.
std::map<std::string, std::string> EnglishNamesOfPhones(const Lexicon& lexicon);

}  // namespace doppio::lang
