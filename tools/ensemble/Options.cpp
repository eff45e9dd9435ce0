#include "Options.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>

#include "Built.hpp"
#include "Text.hpp"

namespace Ensemble {
namespace {

constexpr std::size_t max_runs = 10000;

Words launcher_of(const std::string& given) {
  const std::map<std::string, std::string> known{{"mpiexec", "mpiexec -n {ranks}"},
                                                 {"mpirun", "mpirun -n {ranks}"},
                                                 {"srun", "srun -n {ranks} -c {threads}"},
                                                 {"flux", "flux run -n {ranks} -c {threads}"},
                                                 {"none", ""}};
  return split_words(known.contains(given) ? known.at(given) : given);
}

bool mentions(const Words& words, const std::string& name) {
  return std::any_of(words.begin(), words.end(),
                     [&](const auto& word) { return word.find("{" + name + "}") != std::string::npos; });
}

void add_varied(Options& options, const std::string& given) {
  const auto equals = given.find('=');
  const std::string name = given.substr(0, equals);
  if (equals == std::string::npos || name.empty() || name.find_first_of("{}") != std::string::npos)
    throw std::runtime_error("--vary '" + given + "' is not of the form NAME=VALUE,VALUE");
  const auto has_name = [&](const auto& other) { return other.first == name; };
  if (name == "ranks" || name == "threads" || std::any_of(options.varied.begin(), options.varied.end(), has_name))
    throw std::runtime_error("--vary: '" + name + "' is varied already; give it another name");
  if (!mentions(options.command, name) && !mentions(options.launcher, name))
    throw std::runtime_error("--vary " + name + " would change nothing; put {" + name + "} in the command");
  Words& values = options.varied.emplace_back(name, Words{""}).second;
  for (const char c : given.substr(equals + 1)) c == ',' ? (void)values.emplace_back() : values.back().push_back(c);
}

void check(const Options& options) {
  const bool has_many_ranks =
      std::any_of(options.ranks.begin(), options.ranks.end(), [](int ranks) { return ranks > 1; });
  if (has_many_ranks && !mentions(options.launcher, "ranks") && !mentions(options.command, "ranks"))
    throw std::runtime_error("nothing would start the ranks; put {ranks} in --launcher, or give --ranks 1");
  double runs = static_cast<double>(options.ranks.size() * options.threads.size()) * options.repeat;
  for (const auto& varied : options.varied) runs *= static_cast<double>(varied.second.size());
  if (runs > max_runs) throw std::runtime_error("the combinations are past the limit of 10,000 runs; vary less");
  if (runs == 1 && options.baseline.empty() && options.save_baseline.empty())
    throw std::runtime_error("one run has nothing to agree with; add --repeat 2, more ranks or a --baseline");
}

/// In one pass, so that a value is never searched itself. Other braces stay.
std::string filled(const std::string& word, const std::map<std::string, std::string>& values) {
  std::string out;
  for (std::size_t at = 0; at < word.size();) {
    const auto close = word[at] == '{' ? word.find('}', at) : std::string::npos;
    const auto value = close == std::string::npos ? values.end() : values.find(word.substr(at + 1, close - at - 1));
    out += value != values.end() ? value->second : word.substr(at, 1);
    at = value != values.end() ? close + 1 : at + 1;
  }
  return out;
}

}  // namespace

std::optional<Options> parse_options(int argc, char** argv) {
  Options options;
  Words varied;
  std::string launcher = "mpiexec";
  CLI::App app(
      "Runs a program on every combination of ranks, threads and settings, and compares what its\n"
      "SameSum::Recorder wrote.\n\n"
      "  samesum-ensemble --ranks 1,2,4 --vary box=16,32 -- ./app --box {box}\n",
      "samesum-ensemble");
  app.footer("The exit status is 0 if all runs agree, 1 if they differ, and 2 for wrong usage or a run that failed.");
  app.set_version_flag("--version", samesum_version);
  app.option_defaults()->always_capture_default();
  // CLI11 would read a leading zero as octal.
  const CLI::Validator counts(
      [](const std::string& word) {
        const bool is_count = !word.empty() && word.size() < 8 && word[0] != '0' &&
                              word.find_first_not_of("0123456789") == std::string::npos;
        return is_count ? "" : "'" + word + "' is no count; use 1 to 9999999, with no leading zero";
      },
      "");
  // An unset variable in a script must not turn a check off.
  const CLI::Validator named([](const std::string& path) { return path.empty() ? "the path is empty" : ""; }, "");
  app.add_option("--ranks", options.ranks, "Rank counts")->delimiter(',')->check(counts);
  app.add_option("--threads", options.threads, "Thread counts, for OMP_NUM_THREADS and KOKKOS_NUM_THREADS")
      ->delimiter(',')
      ->check(counts);
  app.add_option("--repeat", options.repeat, "Runs of each combination")->check(counts);
  app.add_option("--vary", varied, "NAME=VALUE,VALUE: each value takes the place of {NAME} in the command")
      ->allow_extra_args(false);
  app.add_option("--launcher", launcher, "mpiexec, mpirun, srun, flux, none, or a command with {ranks} and {threads}");
  app.add_option("--timeout", options.timeout, "Seconds for each run, or 0 for no limit");
  app.add_option("--baseline", options.baseline, "Compare with this file too: a saved baseline, or a log")
      ->check(named);
  app.add_option("--save-baseline", options.save_baseline, "Write a baseline here, if all runs agree")->check(named);
  app.add_option("--junit", options.junit, "Write JUnit XML here")->check(named);
  app.add_option("--logs", options.logs, "Keep the logs and the output in this folder")->check(named);

  // What follows -- is the program's, and no parser of ours may touch it.
  char** const end = argv + argc;
  char** const dashes = std::find(argv, end, std::string_view("--"));
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
  } catch (const CLI::Success& wish) {
    app.exit(wish);
    return std::nullopt;
  } catch (const CLI::ExtrasError&) {
    throw std::runtime_error("'" + app.remaining().front() +
                             "' is no option; put -- before the program, or see --help");
  }
  if (end - dashes < 2) throw std::runtime_error("there is no program; put it after --, or see --help");
  if (!(options.timeout >= 0 && options.timeout <= 1e9)) throw std::runtime_error("--timeout needs 0 to 1e9 seconds");
  options.command.assign(dashes + 1, end);
  options.launcher = launcher_of(launcher);
  for (const std::string& each : varied) add_varied(options, each);
  check(options);
  return options;
}

std::vector<Setting> settings_of(const Options& options) {
  const auto texts = [](const std::vector<int>& numbers) {
    Words words(numbers.size());
    std::transform(numbers.begin(), numbers.end(), words.begin(), [](int number) { return std::to_string(number); });
    return words;
  };
  std::vector<std::pair<std::string, Words>> axes{{"ranks", texts(options.ranks)}, {"threads", texts(options.threads)}};
  axes.insert(axes.end(), options.varied.begin(), options.varied.end());
  std::size_t count = 1;
  for (const auto& axis : axes) count *= axis.second.size();

  std::vector<Setting> settings;
  for (std::size_t number = 0; number < count; ++number) {
    std::map<std::string, std::string> values;
    Setting setting{};
    std::size_t stride = count;
    for (const auto& [name, choices] : axes) {
      stride /= choices.size();
      values[name] = choices[number / stride % choices.size()];
      setting.name += (setting.name.empty() ? "" : " ") + name + "=" + values[name];
    }
    setting.ranks = std::stoi(values["ranks"]);
    setting.threads = std::stoi(values["threads"]);
    for (const Words* words : {&options.launcher, &options.command})
      for (const std::string& word : *words) setting.command.push_back(filled(word, values));
    for (int run = 1; run <= options.repeat; ++run) {
      settings.push_back(setting);
      if (options.repeat > 1) settings.back().name += " repeat=" + std::to_string(run);
    }
  }
  return settings;
}

}  // namespace Ensemble
