#include "Report.hpp"

#include <cmath>
#include <iomanip>
#include <sstream>

#include "Text.hpp"

namespace Ensemble {
namespace {

using SameSum::Impl::text;

std::string name_of(const Checkpoint* checkpoint) {
  return checkpoint != nullptr ? text("'", printable(checkpoint->label), "' at step ", checkpoint->step)
                               : "the end of the log";
}

std::string size_of(long double difference) { return text(std::setprecision(3), std::showpos, difference); }

std::string commands_of(const std::vector<const Run*>& runs) {
  std::string out;
  for (const auto& [name, value] : shared_cores())
    out += (out.empty() ? "  export " : " ") + name + "=" + shell_quoted(value);
  if (!out.empty()) out += '\n';
  for (const Run* run : runs) out += "  " + printable(command_of(*run), true) + '\n';
  return out;
}

std::string place_of(const Details& got, const Details& expected) {
  if (got.blocks.empty() && expected.blocks.empty()) return "";
  if (got.dimensions != expected.dimensions || got.grid.domain != expected.grid.domain ||
      got.grid.counts != expected.grid.counts)
    return "    they are not fields on the same domain\n";
  const auto difference = [&](int block) { return got.blocks[block].sum.minus(expected.blocks[block].sum); };
  const auto cells = [&](const SameSum::Impl::Region& region) {
    return SameSum::Impl::describe(region, got.dimensions);
  };
  int count = 0;
  int worst = 0;
  SameSum::Impl::Region bounds;
  for (int block = 0; block < got.grid.count(); ++block) {
    if (got.blocks[block].hash == expected.blocks[block].hash) continue;
    bounds = count == 0 ? got.grid.cells_of(block) : bounds.joined(got.grid.cells_of(block));
    if (count++ == 0 || std::isnan(difference(block)) || std::abs(difference(block)) > std::abs(difference(worst)))
      worst = block;
  }
  if (count == 0) return "";
  std::string out = text("    ", count, " of ", got.grid.count(), " blocks ", count == 1 ? "differs" : "differ",
                         ", within the cells ", cells(bounds), "\n");
  if (count > 1 && difference(worst) != 0)
    out += text("    most in the cells ", cells(got.grid.cells_of(worst)), ", whose sum differs by ",
                size_of(difference(worst)), "\n");
  return out;
}

std::string difference_of(const Details& got, const Details& expected) {
  const long double difference = got.exact_sum.minus(expected.exact_sum);
  const long double whole = std::abs(expected.exact_sum.minus({}));
  if (difference == 0)
    return "    its exact sum is the same, so values have moved or their changes cancel\n" + place_of(got, expected);
  const bool has_share = whole > 0 && std::isfinite(difference);
  return text("    its exact sum differs by ", size_of(difference),
              has_share ? text(", a share of ", std::setprecision(2), std::abs(difference) / whole) : "", "\n",
              place_of(got, expected));
}

}  // namespace

std::string verdict_of(const Run& run) {
  if (!run.failure.empty()) return "failed: " + printable(run.failure);
  if (run.departure) return "differs at " + name_of(checkpoint_at(run.log, *run.departure));
  return run.caveat.empty() ? "ok" : "ok, but " + run.caveat;
}

std::string table_of(const std::vector<Run>& runs) {
  std::size_t width = 7;
  for (const Run& run : runs) width = std::max(width, printable(run.setting.name).size());
  std::ostringstream out;
  const auto row = [&](const auto& number, const std::string& name, const auto& seconds, const auto& count,
                       const std::string& verdict) {
    out << std::setw(4) << number << "  " << std::left << std::setw(static_cast<int>(width)) << name << std::right
        << std::setw(9) << std::fixed << std::setprecision(1) << seconds << std::setw(13) << count << "  " << verdict
        << '\n';
  };
  row("run", "setting", "seconds", "checkpoints", "result");
  for (std::size_t n = 0; n < runs.size(); ++n)
    row(n + 1, printable(runs[n].setting.name), runs[n].seconds, runs[n].log.checkpoints.size(), verdict_of(runs[n]));
  return out.str();
}

std::string account_of(const Split& split, const std::vector<const Log*>& logs, const std::vector<const Run*>& runs) {
  const auto checkpoint_of = [&](const Camp& camp) { return checkpoint_at(*logs[camp.front()], split.place); };
  const Log& leader = *logs[split.camps[0].front()];
  const Checkpoint* expected = checkpoint_of(split.camps[0]);
  std::string out = text("The runs first differ at checkpoint ", split.place + 1, ": ",
                         name_of(expected != nullptr ? expected : checkpoint_of(split.camps[1])), ".\n");
  std::vector<const Run*> to_repeat;
  for (const Camp& camp : split.camps) {
    out += text("\n  Group ", &camp - split.camps.data() + 1, camp.size() > 1 ? ", which agrees within itself" : "",
                ":\n");
    for (const int member : camp)
      out += text("    ", runs[member] == nullptr ? "baseline " : "",
                  printable(logs[member]->name.empty() ? logs[member]->path : logs[member]->name), "\n");
    const Log& log = *logs[camp.front()];
    const Checkpoint* got = checkpoint_of(camp);
    if (runs[camp.back()] != nullptr && to_repeat.size() < 2) to_repeat.push_back(runs[camp.back()]);
    if (got == nullptr || expected == nullptr || got->label != expected->label || got->step != expected->step) {
      out += text("    here is ", name_of(got), "\n");
      continue;
    }
    const Details details = details_of(log, *got);
    out += printable(text("    fingerprint ", got->fingerprint, "\n    sum ", details.sum, ", from ", details.least,
                          " to ", details.greatest, "\n"),
                     true);
    if (&log == &leader) continue;
    out += difference_of(details, details_of(leader, *expected));
    if (log.numerics != leader.numerics)
      out +=
          text("    its numerics version is ", log.numerics, " and not ", leader.numerics, "; save a new baseline\n");
  }
  return out + "\nTo repeat it:\n" + commands_of(to_repeat);
}

std::string account_of_failure(const Run& run) {
  std::string out = text("The run with ", printable(run.setting.name), " ", verdict_of(run), ".\n");
  if (run.failure == run.log.fault)
    out +=
        "The program needs a SameSum::Recorder that is destroyed before it exits, and its first rank needs "
        "SAMESUM_LOG.\n";
  if (const std::string output = output_of(run); !output.empty())
    out += "\nIts output ends:\n" + output + (output.ends_with('\n') ? "" : "\n");
  return out + "\nTo repeat it:\n" + commands_of({&run});
}

std::string junit_of(const std::string& program, const std::vector<Run>& runs, const std::string& account) {
  std::string cases;
  int failures = 0;
  int errors = 0;
  for (const Run& run : runs) {
    cases += text("    <testcase classname=\"", xml_escaped(program), "\" name=\"",
                  xml_escaped(printable(run.setting.name)), "\" time=\"", std::fixed, run.seconds, "\">");
    const bool has_failed = !run.failure.empty();
    if (has_failed || run.departure) {
      ++(has_failed ? errors : failures);
      const char* tag = has_failed ? "error" : "failure";
      cases += text("<", tag, " message=\"", xml_escaped(verdict_of(run)), "\">",
                    xml_escaped(has_failed ? account_of_failure(run) : account), "</", tag, ">");
    }
    cases += "</testcase>\n";
  }
  return text(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"samesum-ensemble\" tests=\"",
      runs.size(), "\" failures=\"", failures, "\" errors=\"", errors, "\">\n", cases,
      "  </testsuite>\n</testsuites>\n");
}

}  // namespace Ensemble
