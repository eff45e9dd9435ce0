#pragma once

#include <string>
#include <vector>

namespace Ensemble {

/// Splits at white space, except within single or double quotes. Nothing is expanded.
std::vector<std::string> split_words(const std::string& line);

/// For a person to paste into a shell.
std::string shell_quoted(const std::string& word);

/// With control characters and invalid bytes spelt out, so that it cannot upset a terminal or an XML reader.
std::string printable(const std::string& text, bool keeps_lines = false);

std::string xml_escaped(const std::string& text);

/// Replaces the file in one step, so that a failure leaves the old one.
void save_text(const std::string& path, const std::string& text);

}  // namespace Ensemble
