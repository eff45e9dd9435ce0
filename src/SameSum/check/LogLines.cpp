#include "SameSum/check/LogLines.hpp"

#include <charconv>

#include "SameSum/Version.hpp"
#include "SameSum/check/Fingerprint.hpp"
#include "SameSum/support/Utf8.hpp"

// Numbers go through to_chars and to_string, which no locale changes.
namespace SameSum::Impl {
namespace {

constexpr const char* hex_digits = "0123456789abcdef";

/// A byte that is no part of a character is written as the code point of its value.
std::string json_string(std::string_view given) {
  std::string out = "\"";
  while (!given.empty()) {
    const auto first = static_cast<unsigned char>(given[0]);
    const std::size_t length = utf8_length(given);
    if (length == 0 || first < 0x20 || first == '"' || first == '\\') {
      out += {'\\', 'u', '0', '0', hex_digits[first / 16], hex_digits[first % 16]};
    } else {
      out += given.substr(0, length);
    }
    given.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out + '"';
}

/// The fewest digits that give the same double.
std::string shortest(double value) {
  if (std::isnan(value)) return "nan";
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

/// A whole hexadecimal number times a power of 16, as C writes floats.
std::string unrounded(const WideSum& sum) {
  LongSum number = sum.narrowed();
  if (number.flags != 0) return shortest(sum.rounded<double>());
  Wide<number_limbs + 1> size{};
  std::int64_t borrow = 0;
  for (int limb = 0; limb <= number_limbs; ++limb) {
    const std::uint64_t digit = limb < number_limbs ? number.digit[limb] : 0;
    size.word[limb] = digit + static_cast<std::uint64_t>(borrow);
    borrow = (static_cast<std::int64_t>(digit) < 0 || (digit == 0 && borrow < 0)) ? -1 : 0;
  }
  if (size.is_zero()) return "0x0p0";
  const bool is_negative = size.sign_word() != 0;
  if (is_negative) size.negate();
  std::string digits;
  int low = 0;
  int high = number_limbs - 1;
  while (size.word[low] == 0) ++low;
  while (size.word[high] == 0) --high;
  for (int n = 16 * high + 15; n >= 16 * low; --n) digits += hex_digits[(size.word[n / 16] >> (4 * (n % 16))) & 15U];
  const std::size_t first = digits.find_first_not_of('0');
  const std::size_t end = digits.find_last_not_of('0') + 1;
  return (is_negative ? "-0x" : "0x") + digits.substr(first, end - first) + "p" +
         std::to_string(4 * static_cast<int>(digits.size() - end) + 64 * low + least_exponent);
}

template <class TextAt>
std::string json_list(int count, const TextAt& text_at) {
  std::string out = "[";
  for (int n = 0; n < count; ++n) out.append(n > 0 ? "," : "").append(text_at(n));
  return out + "]";
}

/// Of where the boxes are cut, and not of their numbers or owners.
Fingerprint fingerprint_of_boxes(const LayoutData& layout) {
  Summary all;
  for (const Region& box : layout.boxes) {
    Hash record;
    for (const Index3& corner : {box.lo, box.hi})
      for (const std::int64_t index : corner) record = record.followed_by(index);
    all.hash += record;
  }
  return fingerprint_of(all);
}

std::string blocks_of(const Findings& findings, const LayoutData& layout) {
  const BlockGrid grid = BlockGrid::over(layout.domain, layout.dimensions, true);
  const auto numbers = [&](const Index3& index) {
    return json_list(layout.dimensions, [&](int d) { return std::to_string(index[d]); });
  };
  return R"(,"domain":[)" + numbers(layout.domain.lo) + "," + numbers(layout.domain.hi) + R"(],"grid":)" +
         numbers(grid.counts) + R"(,"blocks":)" + json_list(grid.count(), [&](int block) {
           return "[\"" + to_string(fingerprint_of(findings.summaries[block])) + "\",\"" +
                  unrounded(findings.sums[block]) + "\"]";
         });
}

}  // namespace

std::string first_log_line(int world_size) {
  return R"({"samesum_log":)" + std::to_string(log_format_version) + R"(,"numerics":)" +
         std::to_string(numerics_version) + R"(,"ranks":)" + std::to_string(world_size) + "}\n";
}

std::string last_log_line() { return "{\"end\":true}\n"; }

std::string checkpoint_line(std::string_view label, std::int64_t step, const Findings& findings,
                            const LayoutData* layout, bool names_boxes) {
  const Summary all = findings.of_all_blocks();
  WideSum sum{};
  for (std::size_t block = 0; block < findings.summaries.size(); ++block) sum.merge(findings.sums[block]);
  std::string line = R"({"label":)" + json_string(label) + R"(,"step":)" + std::to_string(step);
  const auto add = [&](const char* key, const std::string& value) {
    line.append(",\"").append(key).append("\":\"").append(value) += '"';
  };
  add("fingerprint", to_string(fingerprint_of(all)));
  add("sum", shortest(sum.rounded<double>()));
  add("exact_sum", unrounded(sum));
  add("min", shortest(all.least()));
  add("max", shortest(all.greatest()));
  if (names_boxes) add("boxes", to_string(fingerprint_of_boxes(*layout)));
  return line + (layout != nullptr ? blocks_of(findings, *layout) : "") + "}\n";
}

}  // namespace SameSum::Impl
