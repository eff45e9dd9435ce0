#include "common/CommandLine.hpp"

#include <CLI/CLI.hpp>
#include <filesystem>
#include <iostream>

#include "common/Runtime.hpp"

namespace Examples {

bool parse_command_line(int argc, char** argv, const std::string& description, const std::vector<NumberOption>& numbers,
                        const std::vector<TextOption>& texts) {
  CLI::App app(description, std::filesystem::path(argv[0]).filename());
  app.option_defaults()->always_capture_default();
  for (const auto& option : numbers)
    app.add_option(option.name, option.value, option.help)->check(CLI::Range(option.least, option.most));
  for (const auto& option : texts) app.add_option(option.name, option.value, option.help);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    if (world_rank() == 0) std::cout << app.help();
    return false;
  }
  return true;
}

}  // namespace Examples
