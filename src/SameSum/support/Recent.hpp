#pragma once

#include <algorithm>
#include <list>
#include <utility>

namespace SameSum::Impl {

/// The values that were asked for last. What it keeps depends only on the order of the questions.
template <class Key, class Value>
class Recent {
 public:
  explicit Recent(std::size_t capacity) : capacity_(std::max<std::size_t>(capacity, 2)) {}

  /// The reference lasts through the next call at least.
  template <class Make>
  Value& get(const Key& key, const Make& make) {
    const auto known =
        std::find_if(entries_.begin(), entries_.end(), [&](const auto& entry) { return entry.first == key; });
    if (known != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, known);
    } else {
      entries_.emplace_front(key, make());
      if (entries_.size() > capacity_) entries_.pop_back();
    }
    return entries_.front().second;
  }

  [[nodiscard]] std::size_t size() const { return entries_.size(); }

 private:
  std::size_t capacity_;
  std::list<std::pair<Key, Value>> entries_;
};

}  // namespace SameSum::Impl
