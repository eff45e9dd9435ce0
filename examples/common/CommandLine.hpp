#pragma once

#include <string>
#include <vector>

// The options of a small program, free of CLI11 so that device compilers need not parse that library.
namespace Examples {

struct NumberOption {
  std::string name;
  int& value;
  int least;
  int most;
  std::string help;
};

struct TextOption {
  std::string name;
  std::string& value;
  std::string help;
};

/// Returns false after --help, which the first rank prints. Throws on a bad option.
bool parse_command_line(int argc, char** argv, const std::string& description, const std::vector<NumberOption>& numbers,
                        const std::vector<TextOption>& texts);

}  // namespace Examples
