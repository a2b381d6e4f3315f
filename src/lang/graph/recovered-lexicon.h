// The pronunciations of a model that was published without a lexicon, as its graph shows them.
#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "hmm/recovered-tree.h"

namespace doppio::lang {

// The phones of each output label of HCLr or HCLG, but for `back_off_label`. A word runs from a phone with the place
// 'B' to one with 'E', or is one with 'S'. It is empty if the words cannot be found in that way, or in about 4 GB.
std::map<int32_t, std::set<std::vector<int32_t>>> RecoverPronunciations(const wfst::ArcSource& graph,
                                                                        const hmm::TransitionModel& model,
                                                                        std::span<const hmm::PhoneKind> kinds,
                                                                        int32_t back_off_label);

}  // namespace doppio::lang
