#include "Text.hpp"

#include <unistd.h>

#include <SameSum/support/Utf8.hpp>
#include <cstring>
#include <filesystem>
#include <fstream>

namespace Ensemble {

std::vector<std::string> split_words(const std::string& line) {
  std::vector<std::string> words;
  bool is_in_word = false;
  char quote = 0;
  for (const char c : line) {
    if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      is_in_word = false;
      continue;
    }
    if (!is_in_word) words.emplace_back();
    is_in_word = true;
    if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) throw std::runtime_error("a quote is not closed in: " + line);
  return words;
}

std::string shell_quoted(const std::string& word) {
  constexpr const char* plain = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+.,/:@%=";
  if (!word.empty() && word.find_first_not_of(plain) == std::string::npos) return word;
  const bool is_spelt = printable(word, true) != word;
  std::string out;
  for (const char c : word)
    out += c == '\'' ? (is_spelt ? "\\'" : "'\\''") : c == '\\' && is_spelt ? "\\\\" : std::string(1, c);
  return is_spelt ? "$'" + printable(out) + "'" : "'" + out + "'";
}

std::string printable(const std::string& text, bool keeps_lines) {
  std::string out;
  for (std::string_view rest = text; !rest.empty();) {
    const auto first = static_cast<unsigned char>(rest[0]);
    const std::size_t length = SameSum::Impl::utf8_length(rest);
    const bool is_control = (first < 0x20 && !(keeps_lines && (first == '\n' || first == '\t'))) || first == 0x7f;
    const bool is_spelt =
        length == 0 || is_control || rest.starts_with("\xef\xbf\xbe") || rest.starts_with("\xef\xbf\xbf");
    constexpr const char* digits = "0123456789abcdef";
    is_spelt ? out += {'\\', 'x', digits[first / 16], digits[first % 16]} : out += rest.substr(0, length);
    rest.remove_prefix(is_spelt ? 1 : length);
  }
  return out;
}

std::string xml_escaped(const std::string& text) {
  std::string out;
  for (const char c : printable(text, true))
    out += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '"' ? "&quot;" : std::string(1, c);
  return out;
}

void save_text(const std::string& path, const std::string& text) {
  namespace fs = std::filesystem;
  const bool is_replaced = !fs::exists(path) || fs::is_regular_file(fs::symlink_status(path));
  const std::string draft = is_replaced ? path + "." + std::to_string(getpid()) + ".part" : path;
  if (std::ofstream out(draft, std::ios::binary); !(out << text).flush()) {
    const std::string reason = std::strerror(errno);
    if (is_replaced) std::remove(draft.c_str());
    throw std::runtime_error("cannot write " + path + ": " + reason);
  }
  if (is_replaced) fs::rename(draft, path);
}

}  // namespace Ensemble
