// For libFuzzer. A parser may refuse its input with a std::runtime_error, and must do nothing worse.
// SAMESUM_FUZZ picks one of particles, boxes, log and words. Otherwise each input goes to all.
#include <SameSum/support/Choices.hpp>
#include <functional>
#include <map>
#include <sstream>

#include "common/AmrexFiles.hpp"
#include "ensemble/Log.hpp"
#include "ensemble/Text.hpp"

namespace {

void read_words(const std::string& text) {
  if (const auto number = Ensemble::ExactNumber::parse(text); number && std::abs(number->minus(*number)) > 0)
    std::abort();
  if (Ensemble::xml_escaped(text).find_first_of("<>\"") != std::string::npos) std::abort();
  for (const std::string& word : Ensemble::split_words(text)) SameSum::parse_strategy(word);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const chosen = std::getenv("SAMESUM_FUZZ");
  static const std::map<std::string, std::function<void(std::istringstream)>> parsers{
      {"particles", [](std::istringstream in) { Examples::read_particles(in, "input"); }},
      {"boxes", [](std::istringstream in) { Examples::read_boxes(in, "input"); }},
      {"log", [](std::istringstream in) { Ensemble::read_logs(in, "input"); }},
      {"words", [](std::istringstream in) { read_words(in.str()); }}};
  for (const auto& [name, parse] : parsers) {
    try {
      if (chosen == nullptr || name == chosen) parse(std::istringstream({data, data + size}));
    } catch (const std::runtime_error&) {
      continue;
    }
  }
  return 0;
}
