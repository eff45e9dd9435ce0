#include "Run.hpp"

#include <chrono>
#include <filesystem>
#include <fstream>

#include "Built.hpp"
#include "Text.hpp"

namespace Ensemble {
namespace {

Environment own_variables(const Setting& setting, const std::string& log) {
  const std::string threads = std::to_string(setting.threads);
  return {{"SAMESUM_LOG", log}, {"OMP_NUM_THREADS", threads}, {"KOKKOS_NUM_THREADS", threads}};
}

}  // namespace

Environment shared_cores() {
  Environment variables;
  for (const std::string& line : split_words(shared_cores_variables)) {
    const std::string name = line.substr(0, line.find('='));
    if (std::getenv(name.c_str()) == nullptr) variables[name] = line.substr(name.size() + 1);
  }
  return variables;
}

Run perform(const Setting& setting, const std::string& stem, double timeout) {
  Run run{setting, {setting.name, stem + ".jsonl"}, stem + ".txt"};
  std::filesystem::remove(run.log.path);  // an old log must not stand in for a run that writes none
  Environment variables = own_variables(setting, std::filesystem::absolute(run.log.path));
  variables.merge(shared_cores());
  const auto start = std::chrono::steady_clock::now();
  run.failure = run_process(setting.command, variables, run.output, timeout);
  run.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  run.log = read_logs(run.log.path).back();
  run.log.name = setting.name;
  if (run.failure.empty() && run.log.ranks == 1 && setting.ranks > 1)
    run.failure = "it ran on 1 rank; give --launcher the one of the MPI that the program was built with";
  if (run.failure.empty()) run.failure = run.log.fault;
  return run;
}

std::string command_of(const Run& run) {
  std::string line;
  // A name of its own, since a log may have been kept here as a baseline.
  const std::string log = "repeated-" + std::filesystem::path(run.log.path).filename().string();
  for (const auto& [name, value] : own_variables(run.setting, log)) line += name + "=" + shell_quoted(value) + " ";
  for (const std::string& word : run.setting.command) line += shell_quoted(word) + " ";
  line.pop_back();
  return line;
}

std::string output_of(const Run& run) {
  constexpr std::streamoff most = 2000;
  std::ifstream in(run.output, std::ios::binary | std::ios::ate);
  const std::streamoff skipped = std::max<std::streamoff>(0, in.tellg() - most);
  std::string text(std::istreambuf_iterator<char>(in.seekg(skipped)), {});
  if (const auto line_end = text.find('\n'); skipped > 0 && line_end < most / 2) text.erase(0, line_end + 1);
  return printable(text, true);
}

}  // namespace Ensemble
