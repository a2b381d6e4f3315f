// The words of an utterance as one string, since a corpus may have many millions of them.
#pragma once

#include <algorithm>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace doppio::data {

class Transcript {
 public:
  class Iterator {
   public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = std::string_view;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = std::string_view;

    Iterator() = default;
    explicit Iterator(std::string_view rest) : rest_(rest), length_(std::min(rest.find(' '), rest.size())) {}

    std::string_view operator*() const { return rest_.substr(0, length_); }
    Iterator& operator++() { return *this = Iterator(rest_.substr(std::min(length_ + 1, rest_.size()))); }
    bool operator==(const Iterator& other) const { return rest_.size() == other.rest_.size(); }

   private:
    std::string_view rest_;
    size_t length_ = 0;
  };
  using const_iterator = Iterator;
  using value_type = std::string_view;

  Transcript() = default;

  // No word may be empty or hold a space.
  template <typename Words>
  static Transcript Of(const Words& words) {
    size_t size = 0;
    for (const auto& word : words) size += word.size() + 1;
    Transcript result;
    result.text_.reserve(size);
    for (const auto& word : words) result.text_.append(result.empty() ? 0 : 1, ' ').append(word);
    return result;
  }

  Iterator begin() const { return Iterator(text_); }
  static Iterator end() { return {}; }
  bool empty() const { return text_.empty(); }
  bool operator==(const Transcript&) const = default;

  const std::string& text() const { return text_; }  // With one space between each two words.
  std::vector<std::string> ToList() const { return {begin(), end()}; }

 private:
  std::string text_;
};

}  // namespace doppio::data
