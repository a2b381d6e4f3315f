#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "base/text.h"
#include "fuzz/targets/targets.h"

namespace doppio::testing {
namespace {

constexpr std::array<std::string_view, 24> kNumbers{
    "0",    "1",        "2",          "3",           "4",          "6",     "8",     "12",
    "-1",   "-2",       "100",        "10000",       "-10000",     "65536", "1e-40", "0.5",
    "3e38", "16777216", "2147483647", "-2147483648", "4294967296", "-3e38", "inf",   "nan"};

constexpr std::array<int32_t, 14> kBitPatterns{
    0, 1, 2, 3, -1, -2, 1000, 1 << 16, 1 << 24, INT32_MAX, INT32_MIN, 0x7F800000 /* inf */, 0x7F7FFFFF, -0x800001};

template <typename List>
const auto& Pick(const List& list, Random& random) {
  return list[random.Integer(0, static_cast<int32_t>(list.size()) - 1)];
}

size_t Place(std::string_view text, Random& random) { return random.Integer(0, static_cast<int32_t>(text.size()) - 1); }

struct Stretch {
  size_t begin;
  size_t size;
};

// The run around a place that has none of the stops.
Stretch Around(std::string_view text, size_t place, std::string_view stops) {
  const size_t begin = place == 0 ? 0 : text.find_last_of(stops, place - 1) + 1;
  return {begin, std::min(text.find_first_of(stops, place), text.size()) - begin};
}

}  // namespace

void Mutate(std::string& bytes, std::span<const std::string> donors, Random& random) {
  constexpr std::string_view kValueStops = " \t\n=(),:;_[]";
  constexpr std::array<std::string_view, 3> kGrains{kValueStops, " \t\n", "\n"};
  if (bytes.empty()) return;
  const size_t place = Place(bytes, random);
  const std::string_view stops = Pick(kGrains, random);
  const Stretch own = Around(bytes, place, stops);
  const std::string donor = random.Chance(0.5) ? bytes : Pick(donors, random);
  const Stretch given = Around(donor, Place(donor, random), stops);
  const int32_t kind = random.Integer(0, 15);
  if (kind == 0) {
    bytes.resize(place);
  } else if (kind <= 2) {
    bytes.erase(own.begin, own.size + 1);
  } else if (kind <= 5) {
    bytes.insert(own.begin, donor, given.begin, given.size + 1);
  } else if (kind <= 7) {
    bytes.replace(own.begin, own.size, donor, given.begin, given.size);
  } else if (bytes.find('\0') == std::string::npos) {
    const size_t digit = bytes.find_first_of("0123456789", place);
    const Stretch number = Around(bytes, digit == std::string::npos ? place : digit, kValueStops);
    bytes.replace(number.begin, number.size, Pick(kNumbers, random));
  } else {  // A binary number often follows its size.
    const size_t at = kind <= 11 ? bytes.find('\4', place) + 1 : place;
    std::memcpy(&bytes[at], &Pick(kBitPatterns, random), std::min(sizeof(int32_t), bytes.size() - at));
  }
}

}  // namespace doppio::testing
