#include "fit/data/held-out.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/random.h"

namespace doppio::fit {
namespace {

uint64_t LotOf(std::string_view name) { return RandomStream(0).Fork(name).Bits(0); }

// Empty if they do not fit.
std::set<std::string> SpeakersToHoldOut(const std::vector<Item>& items, int64_t most) {
  std::vector<std::pair<uint64_t, std::string_view>> lots;
  lots.reserve(items.size());
  for (const Item& item : items) lots.emplace_back(LotOf(item.source.speaker), item.source.speaker);
  std::sort(lots.begin(), lots.end());
  std::set<std::string> chosen;
  int64_t left = most;
  for (auto first = lots.begin(); first != lots.end() && left > 0;) {
    const auto end = std::upper_bound(first, lots.end(), *first);
    if (end - first <= std::min(left, most / 2)) {
      chosen.emplace(first->second);
      left -= end - first;
    }
    first = end;
  }
  return 2 * left <= most && chosen.size() > 1 ? chosen : std::set<std::string>();
}

// In place, since a copy of a long list would set the run's peak of memory.
std::vector<Item> TakeItemsIf(FunctionRef<bool(const Item&)> wanted, std::vector<Item>& items) {
  std::vector<Item> taken;
  std::copy_if(items.begin(), items.end(), std::back_inserter(taken), wanted);
  std::erase_if(items, wanted);
  return taken;
}

}  // namespace

int64_t UsualValidCount(int64_t utterances, bool may_fall_back) {
  return std::max(std::min<int64_t>(utterances / 30, 300), may_fall_back ? std::min<int64_t>(utterances / 10, 50) : 0);
}

std::vector<Item> HoldOut(int64_t count, bool by_speaker, std::vector<Item>& items) {
  const int64_t total = std::ssize(items);
  if (count == 0 || total == 0) return {};
  if (count >= total)
    Fail(ErrorKind::kBadSetting, "`num_valid_utts`={} leaves nothing of the {} utterances to train on", count, total);
  if (by_speaker) {
    if (const std::set<std::string> speakers = SpeakersToHoldOut(items, count); !speakers.empty())
      return TakeItemsIf([&](const Item& item) { return speakers.contains(item.source.speaker); }, items);
  }
  std::vector<uint64_t> lots;
  lots.reserve(items.size());
  for (const Item& item : items) lots.push_back(LotOf(item.source.id));
  std::nth_element(lots.begin(), lots.begin() + count, lots.end());
  return TakeItemsIf([&](const Item& item) { return LotOf(item.source.id) < lots[count]; }, items);
}

}  // namespace doppio::fit
