#pragma once

#include <string_view>

namespace SameSum::Impl {

/// The bytes in the first character of a text that is not empty, or zero if it is not valid UTF-8.
inline std::size_t utf8_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0x80) return 1;
  const std::size_t length = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
  if (first < 0xc2 || first > 0xf4 || text.size() < length) return 0;
  char32_t code = first & (0x7fU >> length);
  for (std::size_t n = 1; n < length; ++n) {
    if ((text[n] & 0xc0) != 0x80) return 0;
    code = code << 6U | (text[n] & 0x3f);
  }
  const bool is_too_long = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  return is_too_long || (code >= 0xd800 && code < 0xe000) || code > 0x10ffff ? 0 : length;
}

}  // namespace SameSum::Impl
