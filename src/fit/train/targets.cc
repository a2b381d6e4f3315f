#include "fit/train/targets.h"

#include <algorithm>
#include <limits>

#include <cmath>
#include <unordered_map>
#include "base/integer-math.h"
#include "chain/den-fst.h"
#include "chain/make-supervision.h"
#include "lang/transcripts.h"

namespace doppio::fit {
namespace {

// Random sentences of the grammar, which are cut off at `longest` words. Calls visit until it has had `words` words.
void SampleSentences(const Fst& grammar, int64_t words, int32_t longest, Random random,
                     FunctionRef<void(std::span<const int32_t>)> visit) {
  std::unordered_map<int32_t, DoubleVector> cumulative;  // Over a state's arcs, and then its final weight.
  const auto choose = [&](int32_t state) {
    DoubleVector& sums = cumulative[state];
    if (sums.empty()) {
      double sum = 0;
      for (const Arc& arc : grammar.states[state].arcs) sums.push_back(sum += std::exp(-double{arc.weight}));
      sums.push_back(sum + std::exp(-double{grammar.states[state].final}));
    }
    return static_cast<size_t>(std::upper_bound(sums.begin(), sums.end(), random.Uniform() * sums.back()) -
                               sums.begin());
  };
  for (std::vector<int32_t> sentence; words > 0; sentence.clear()) {
    for (int32_t state = grammar.start; std::ssize(sentence) < longest;) {
      const size_t choice = choose(state);
      if (choice >= grammar.states[state].arcs.size()) break;
      const Arc& arc = grammar.states[state].arcs[choice];
      if (arc.olabel != kEpsilon) sentence.push_back(arc.olabel);
      state = arc.next;
    }
    words -= std::max<int64_t>(std::ssize(sentence), 1);
    if (!sentence.empty()) visit(sentence);
  }
}

}  // namespace

PhoneLmBuilder::PhoneLmBuilder(int32_t order, const Language& language, const EpochPlanner& planner,
                               int32_t subsampling)
    : order_(order),
      language_(language),
      planner_(planner),
      subsampling_(subsampling),
      estimator_({.ngram_order = order, .no_prune_ngram_order = std::min(order, 3), .num_extra_lm_states = 2000}) {}

std::vector<int32_t> PhoneLmBuilder::Add(const Item& item, std::vector<int32_t> phones) {
  if (phones.empty()) {
    Random random(RandomStream(0).Fork(item.source.id));
    phones = lang::SamplePhones(item.words, language_.lang(), {.between_probability = 0.1F}, random);
  }
  estimator_.AddSentence(phones);
  if (std::ssize(phones) > CeilDiv(planner_.FewestFrames(item), subsampling_)) {  // It needs a path that fits.
    estimator_.AddSentence(language_.ShortestPhones(item.words));
  }
  if (item.samples > 0) AddConditions(phones);
  ++sentences_;
  words_ += std::ssize(item.words);
  return phones;
}

// Speechless clips come in their share, and at least once. Padding must be able to be silence in every utterance.
void PhoneLmBuilder::AddConditions(std::vector<int32_t> phones) {
  const int32_t silence = language_.lang().silence;
  const auto is_due = [&](double share) {
    return std::ceil(share * static_cast<double>(sentences_ + 1)) > std::ceil(share * static_cast<double>(sentences_));
  };
  if (is_due(planner_.SpeechlessShare())) estimator_.AddSentence(std::vector{silence});
  if (planner_.PaddedShare() == 0 || (phones.front() == silence && phones.back() == silence)) return;
  if (phones.front() != silence) phones.insert(phones.begin(), silence);
  if (phones.back() != silence) phones.push_back(silence);
  estimator_.AddSentence(phones);
}

Fst PhoneLmBuilder::Finish(const Fst& grammar) && {
  constexpr int64_t kMostSampledWords = 240000;
  if (order_ == 2) {
    Random random(1);
    SampleSentences(
        grammar, std::min(50 * words_, kMostSampledWords), static_cast<int32_t>(words_ / sentences_) + 1, Random(2),
        [&](std::span<const int32_t> words) {
          estimator_.AddSentence(lang::SamplePhones(words, language_.lang(), {.between_probability = 0.5F}, random));
        });
  }
  return std::move(estimator_).Estimate().fst;
}

hmm::Tree MakeStartingTree(const lang::Lang& lang, const hmm::BiphoneCounts& counts, int32_t num_pdfs) {
  constexpr int64_t kLeastPositionCount = 5;
  constexpr int32_t kLeastBiphoneCount = 24;
  std::map<int32_t, int64_t> phone_counts;
  for (const auto& [biphone, count] : counts.counts()) phone_counts[biphone.second] += count;

  // A position that is too rare to learn shares the pdfs of the phone's commonest.
  const auto make_sets = [&](int64_t least) {
    hmm::PhoneSets sets;
    for (std::vector<int32_t> forms : lang.phone_sets) {
      std::stable_sort(forms.begin(), forms.end(),
                       [&](int32_t a, int32_t b) { return phone_counts[a] > phone_counts[b]; });
      const size_t commonest = sets.size();
      for (const int32_t phone : forms) {
        if (sets.size() == commonest || phone_counts[phone] >= least) sets.emplace_back();
        (phone_counts[phone] >= least ? sets.back() : sets[commonest]).push_back(phone);
      }
      std::sort(sets[commonest].begin(), sets[commonest].end());
    }
    return sets;
  };
  hmm::PhoneSets sets = make_sets(kLeastPositionCount);
  if (2 * std::ssize(sets) > num_pdfs) sets = make_sets(std::numeric_limits<int64_t>::max());
  for (int64_t least = kLeastBiphoneCount;; least += least / 8) {
    const auto threshold = static_cast<int32_t>(std::min<int64_t>(least, std::numeric_limits<int32_t>::max()));
    hmm::Tree tree = hmm::MakeTiedBiphoneTree(lang.topology, sets, counts, {threshold, 0});
    if (tree.NumPdfs() <= std::max<int64_t>(num_pdfs, 2 * std::ssize(sets))) return tree;
  }
}

Supervisor::Supervisor(const lang::Lang& lang, const Targets& targets)
    : targets_(targets),
      compiler_(lang.lexicon, targets.tree, targets.transitions, {.scales = {0, 0}}),
      denominator_(chain::MakeDenominatorFst(targets.phone_lm, targets.tree, targets.transitions)),
      normalizer_(chain::MakeNormalizationFst(denominator_)) {}

chain::Supervision Supervisor::Supervise(const std::vector<int32_t>& words, int32_t frames) const {
  constexpr int64_t kBudget = int64_t{256} << 20;
  std::unique_lock lock(mutex_);
  const auto cached = cache_.find(words);
  const bool found = cached != cache_.end();
  lock.unlock();  // Entries never change or move.
  if (found) {
    chain::Supervision supervision = cached->second;
    supervision.sequences[0].num_frames = frames;
    return supervision;
  }
  chain::Supervision supervision = chain::MakeFlatStartSupervision(TrainingGraph(words), targets_.transitions, frames);
  normalizer_.Apply(supervision);
  const Fst& graph = supervision.sequences[0].graph;
  lock.lock();
  if (cached_bytes_ < kBudget && cache_.try_emplace(words, supervision).second) {
    cached_bytes_ += 48 * int64_t{graph.NumStates()} + graph.NumArcs() * int64_t{sizeof(Arc)} + 256;
  }
  return supervision;
}

}  // namespace doppio::fit
